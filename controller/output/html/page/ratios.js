/* Ratios with their intervals: those of the answer, and a table for each factor. */
/* global element, note, table, textColumn, figureColumn, formatRatio, capital, extent, distinct */
/* global groupBy, report, nameWorkload */
/* exported drawAnswerIntervals, showRatios */
'use strict';

const ROWS_SHOWN = 16;

function sizeOf(ratio) {
    return ratio ? Math.max(ratio, 1 / ratio) : 1;
}

/* How far from 1 a scale goes. One wild interval must not squeeze all the others. */
function reachOf(rows) {
    const largest = extent(rows.map(row => sizeOf(row.ratio)))[1];
    const widest = extent(rows.map(row => Math.max(sizeOf(row.low), sizeOf(row.high))))[1];

    return Math.max(Math.min(widest, 3 * largest), largest, 1.15, 1 / (1 - report.margin)) ** 1.08;
}

/* The scale is logarithmic, so that half and double are equally far from 1. Null is infinite. */
function placed(kind, reach, from, to, words) {
    const percent = ratio =>
        50 + 50 * Math.min(Math.max(Math.log(ratio ?? Infinity) / Math.log(reach), -1), 1);
    const made = element(kind, words);

    made.style.left = `${percent(from)}%`;
    if (from !== to) made.style.width = `${percent(to) - percent(from)}%`;
    return made;
}

function drawInterval({ratio, low, high, verdict}, reach) {
    return element(
        `div.interval.${verdict}`,
        placed('i.margin', reach, 1 - report.margin, 1 + report.margin),
        placed('i.unity', reach, 1, 1),
        low !== null && placed('i.range', reach, low, high),
        placed('i.mark', reach, ratio, ratio)
    );
}

function drawScale(reach) {
    const far = [1.1, 1.25, 1.5, 2, 3, 5, 10, 100, 1e3].filter(mark => mark <= reach).pop();

    return element(
        'div.scale',
        [1 / far, 1, far].map(mark =>
            placed('span', reach, mark, mark, `${Number(mark.toPrecision(mark < 1 ? 2 : 3))}×`)
        )
    );
}

function spellMargin() {
    return `The band is the margin of ±${Number((100 * report.margin).toPrecision(3))}%.`;
}

/* ../effect_table.c has written the rest of these tables. A figure that is not finite is a word. */
function drawAnswerIntervals() {
    const read = word => (isNaN(word) ? null : Number(word));

    for (const effects of document.querySelectorAll('table.effects')) {
        const rows = [...effects.querySelectorAll('[data-interval]')].map(cell => {
            const [ratio, low, high] = cell.dataset.interval.split(' ').map(read);

            return {cell, ratio, low, high, verdict: cell.parentNode.className};
        });
        const reach = reachOf(rows);

        for (const row of rows) row.cell.append(drawInterval(row, reach));
        effects.append(
            element(
                'tfoot',
                element(
                    'tr',
                    element('td'),
                    element('td', element('small', spellMargin())),
                    element('td', drawScale(reach))
                )
            )
        );
    }
}

function differs(row) {
    return row.verdict === 'better' || row.verdict === 'worse';
}

/* Differences come before the rest. None against some, or some against none, is the largest. */
function largestFirst(rows) {
    const bySize = some =>
        some
            .map(row => ({row, size: row.ratio ? sizeOf(row.ratio) : Number.MAX_VALUE}))
            .sort((a, b) => b.size - a.size)
            .map(({row}) => row);

    return bySize(rows.filter(differs)).concat(bySize(rows.filter(row => !differs(row))));
}

function spellInterval({low, high, isWidened}) {
    return low === null ? '' : `${formatRatio(low)}–${formatRatio(high)}${isWidened ? '*' : ''}`;
}

/* A level that all the rows share heads its column, and is left out of their names. */
function ratioColumns(rows, quantity) {
    const [{factor, baseline, level}] = rows;
    const [oneBaseline, oneLevel] = ['baseline', 'level'].map(
        side => distinct(rows, row => row[side]).length === 1
    );
    const withMachine =
        factor !== 'machine' && factor !== 'arch' && distinct(rows, row => row.machine).length > 1;
    const spellLevel = name => (factor === 'run' && !isNaN(name) ? `run ${name}` : name);
    const nameOf = row =>
        [
            oneBaseline
                ? !oneLevel && spellLevel(row.level)
                : `${row.level} against ${row.baseline}`,
            nameWorkload(row, true),
            withMachine && row.machine,
        ]
            .filter(Boolean)
            .join(' · ') || row.job;
    const reach = reachOf(rows);

    return [
        textColumn(oneLevel && oneBaseline ? 'for' : factor, nameOf),
        figureColumn(oneBaseline ? spellLevel(baseline) : 'baseline', quantity, row => row.before),
        figureColumn(oneLevel ? spellLevel(level) : 'value', quantity, row => row.after),
        {
            title: 'ratio',
            isFigure: true,
            order: row => row.ratio ?? Infinity,
            text: row => `${formatRatio(row.ratio)}×`,
        },
        {title: '95% interval', isFigure: true, order: row => row.low, text: spellInterval},
        {title: '', below: drawScale(reach), draw: row => drawInterval(row, reach)},
        {
            ...textColumn('verdict', row => row.verdict),
            draw: row => element(`span.verdict.${row.verdict}`, row.verdict),
        },
        {...textColumn('from', row => row.samples), isFigure: true},
    ];
}

function showFactor(parent, factor, rows, metric) {
    const sorted = rows.length > 1.5 * ROWS_SHOWN ? largestFirst(rows) : rows;

    parent.append(element('h3', `${capital(metric.words)} by ${factor}`));
    table(parent, `ratios ${factor}`, ratioColumns(rows, metric.quantity), sorted, ROWS_SHOWN);
}

function showRatios(parent, view) {
    const isOn = names => names === view.machine || names.split(',').includes(view.machine);
    const rows = report.ratios.filter(
        row =>
            row.column === view.metric.column &&
            (view.machine === null || isOn(row.machine) || isOn(row.baseline_machine))
    );

    parent.append(
        note(
            'Each row holds all else fixed, and rests on its own trials alone. The answer above ',
            'weighs the whole experiment, so its figures and verdicts can differ. ',
            spellMargin(),
            rows.some(row => row.isWidened) &&
                ' An interval with * is widened, since many comparisons are made at once.'
        )
    );
    for (const [factor, some] of groupBy(rows, row => row.factor))
        showFactor(parent, factor, some, view.metric);
    return rows.length;
}
