/* Every trial: as points in rows, as a table, and as a file. */
/* global element, note, button, paged, format, capital, distinct, groupBy, thinned, report */
/* global textColumn, figureColumn, foldedTable, spellSheet */
/* global theme, seriesStyle, groupLegend, rowChart, valueAxis */
/* exported showTrials */
'use strict';

const ROWS_A_CHART = 12;
const MOST_POINTS = 6000; /* of one chart; more would only hide each other */

function trialsOf(results) {
    return results.flatMap(result => result.rounds.map((round, place) => ({result, round, place})));
}

function figureOf({result, place}, metric) {
    return result.values[metric.column]?.[place] ?? null;
}

/* Pairs of a name and a function of a trial, as `iolab import` reads them. */
function sheetColumns() {
    const runs = new Map(report.runs.map(run => [run.run_id, run]));
    const varies = (key, keyOfSame) =>
        [...groupBy(report.results, keyOfSame).values()].some(
            same => distinct(same, result => result[key]).length > 1
        );
    const columns = new Map([
        ['run', ({result}) => result.run],
        ['round', ({round}) => round],
        ...[
            'machine',
            'job',
            'direction',
            varies('case_key', row => `${row.job}\n${row.variant}`) && 'case_key',
            varies('target', row => `${row.workload}\n${row.subject}`) && 'target',
        ]
            .filter(Boolean)
            .map(key => [key, ({result}) => result[key]]),
        ...report.namedMetrics.map(metric => [metric.name, trial => figureOf(trial, metric)]),
    ]);
    const addAll = (prefix, all, ownOf) => {
        for (const name of new Set(all.flatMap(Object.keys)))
            columns.set(columns.has(name) ? prefix + name : name, ({result}) =>
                Object.prototype.hasOwnProperty.call(ownOf(result), name)
                    ? ownOf(result)[name]
                    : null
            );
    };

    addAll(
        'level.',
        distinct(report.results, row => row.levels),
        result => result.levels
    );
    addAll(
        'label.',
        distinct(report.runs, run => run.labels),
        result => runs.get(result.run).labels
    );
    return [...columns];
}

function downloadTrials() {
    const columns = sheetColumns();
    const rows = trialsOf(report.results).map(trial => columns.map(([, cellOf]) => cellOf(trial)));
    const text = spellSheet([columns.map(([name]) => name)].concat(rows), ',');
    const href = URL.createObjectURL(new Blob([text], {type: 'text/csv'}));

    Object.assign(element('a'), {href, download: 'trials.csv'}).click();
}

/* Points are spread across their lane, so that equal values do not hide each other. */
function laneSets(results, view, share, yOf) {
    const style = seriesStyle(view.groups.indexOf(view.groupOf(results[0])));
    const trials = trialsOf(results)
        .map(trial => Object.assign(trial, {x: figureOf(trial, view.metric)}))
        .filter(trial => trial.x !== null)
        .sort((a, b) => a.x - b.x);

    return [
        {
            ...style,
            label: 'trials',
            data: thinned(trials, trials.length * share).map((trial, rank) =>
                Object.assign(trial, {y: yOf((((rank * 0.618) % 1) - 0.5) * 0.55)})
            ),
            clip: 8,
            borderWidth: 1,
            borderDash: [],
            pointRadius: trials.length > 200 ? 2 : 3.2,
            backgroundColor: `${style.borderColor}66`,
        },
        {
            label: 'typical',
            order: -1,
            data:
                results.length > 1
                    ? []
                    : [{x: view.typical(results[0]), y: yOf(0), result: results[0]}],
            pointStyle: 'line',
            rotation: 90,
            pointRadius: 6,
            borderWidth: 2,
            borderColor: theme.ink,
        },
    ];
}

function drawTrials(parent, workloads, view, x) {
    const {quantity, words} = view.metric;
    const rank = lane => view.groups.indexOf(view.groupOf(lane[0]));
    const rows = workloads.map(([, results]) =>
        [...groupBy(results, view.groupOf).values()].sort((a, b) => rank(a) - rank(b))
    );
    const count = rows.flat(2).reduce((sum, result) => sum + result.rounds.length, 0);

    rowChart(parent, {
        title: `${capital(words)} of every trial`,
        x,
        rows: workloads.map(([label], row) => ({label, lanes: rows[row].length})),
        describe: ({x: value, round, result}) => [
            `${format(quantity, value)}, ${round ? `round ${round}` : 'typical'}`,
            `${result.workload} on ${result.subject}`,
        ],
        datasetsOf: yOf =>
            rows.flatMap((lanes, row) =>
                lanes.flatMap((results, lane) =>
                    laneSets(results, view, MOST_POINTS / count, offset => yOf(row, lane + offset))
                )
            ),
    });
    if (count > MOST_POINTS)
        parent.append(
            note(
                `Of ${count.toLocaleString('en')} trials, about one in ` +
                    `${Number((count / MOST_POINTS).toPrecision(2))} is drawn, at even steps ` +
                    'from the least to the greatest. The table and the file have them all.'
            )
        );
}

function showTrials(parent, view) {
    const results = view.results.filter(result => view.typical(result) !== null);
    const workloads = [...groupBy(results, result => result.workload)];
    const values = results.flatMap(result => result.values[view.metric.column]);
    const x = valueAxis(
        view.metric.quantity,
        values.filter(value => value !== null)
    );
    const charts = element('div');

    parent.append(
        note(
            `${capital(view.metric.words)}${x.type === 'linear' ? '' : ', on a log scale'}. `,
            'Each point is one trial, and an upright line is typical of one machine.',
            report.lacksMetrics &&
                ' To stay small, this file has only the metrics that are compared.'
        ),
        element('div.tools', button('Download every trial as CSV', downloadTrials)),
        groupLegend(view, results),
        charts
    );
    paged(parent, 'trial charts', workloads.length, ROWS_A_CHART, (from, to) =>
        drawTrials(charts, workloads.slice(from, to), view, x)
    );
    foldedTable(
        parent,
        'trials',
        [
            textColumn('workload', ({result}) => result.workload),
            textColumn('on', ({result}) => result.subject),
            {...textColumn('round', ({round}) => round), order: ({round}) => round},
            ...report.namedMetrics.map(metric =>
                figureColumn(metric.words, metric.quantity, trial => figureOf(trial, metric))
            ),
        ],
        () => trialsOf(view.results)
    );
    return results.length;
}
