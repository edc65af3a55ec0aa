/* The sections that are marks in rows: ratios with their intervals, and every trial. */
/* global element, note, paged, format, formatRatio, capital, typicalOf, extent, distinct */
/* global groupBy */
/* global report, nameWorkload, theme, seriesStyle, legend, rowChart, shade, valueAxis, ratioAxis */
/* exported showRatios, showTrials */
'use strict';

const ROWS_A_CHART = 12;

function verdictStyle(verdict) {
    const [colour, pointStyle] = {
        better: [theme.accent, 'triangle'],
        worse: [theme.bad, 'rectRot'],
        same: [theme.faint, 'rect'],
        inconclusive: [theme.faint, 'circle'],
    }[verdict];

    return {
        borderColor: colour,
        backgroundColor: verdict === 'inconclusive' ? theme.paper : colour,
        pointStyle,
        borderWidth: 1.8,
        pointRadius: 4.5,
    };
}

function differs(row) {
    return row.verdict === 'better' || row.verdict === 'worse';
}

function describeRatio(row) {
    return [
        `${formatRatio(row.ratio)}×, ${row.verdict}`,
        row.ci_low === null
            ? 'no interval'
            : `${row.is_widened ? 'widened' : '95%'}: ` +
              `${formatRatio(row.ci_low)} to ${formatRatio(row.ci_high)}`,
        `${row.n_baseline} and ${row.n} ${row.sample}s`,
    ];
}

/* A ratio or a bound that is off the scale is drawn at its edge. */
function drawRatios(parent, rows, {title, reach, labelOf}) {
    const within = ratio => Math.min(Math.max(ratio === null ? Infinity : ratio, 1 / reach), reach);

    rowChart(parent, {
        title,
        lanes: 1,
        x: ratioAxis(reach),
        rows: rows.map(row => ({
            label: labelOf(row),
            colour: verdictStyle(row.verdict).borderColor,
            aside: `${formatRatio(row.ratio)}×${parent.clientWidth > 600 ? ` ${row.verdict}` : ''}`,
        })),
        describe: point => describeRatio(point.row),
        plugins: [shade([[1 - report.margin, 1 + report.margin]], `${theme.faint}28`)],
        datasetsOf: yOf =>
            rows.flatMap((row, place) => {
                const style = {...verdictStyle(row.verdict), clip: 8};
                const at = ratio => ({x: within(ratio), y: yOf(place, 0), row});

                return [
                    {...style, label: 'ratio', data: [at(row.ratio)]},
                    {
                        ...style,
                        label: 'interval',
                        showLine: true,
                        pointRadius: 0,
                        data: row.ci_low === null ? [] : [at(row.ci_low), at(row.ci_high)],
                    },
                ];
            }),
    });
}

function showFactor(parent, rows) {
    const [{factor, metric}] = rows;
    const [baselines, levels] = [
        distinct(rows, row => row.baseline),
        distinct(rows, row => row.level),
    ];
    const withMachine =
        factor !== 'machine' && factor !== 'arch' && distinct(rows, row => row.machine).length > 1;
    const sizeOf = ratio => (ratio ? Math.max(ratio, 1 / ratio) : 1);
    const title =
        `${capital(report.metrics.find(one => one.name === metric).words)} by ${factor}: ` +
        `${levels.length === 1 ? levels[0] : 'each'} against ` +
        `${baselines.length === 1 ? baselines[0] : 'its baseline'}`;
    const largest = extent(rows.map(row => sizeOf(row.ratio)))[1];
    const widest = extent(rows.flatMap(row => [sizeOf(row.ci_low), sizeOf(row.ci_high)]))[1];
    const reach =
        Math.max(Math.min(widest, 3 * largest), largest, 1.15, 1 / (1 - report.margin)) ** 1.08;
    const labelOf = row =>
        [
            baselines.length > 1
                ? `${row.level} ÷ ${row.baseline}`
                : levels.length > 1 && `${factor === 'machine' ? '' : `${factor}=`}${row.level}`,
            nameWorkload(row, true),
            withMachine && row.machine,
        ]
            .filter(Boolean)
            .join(' · ') || row.job;
    const charts = element('div');

    parent.append(element('h3', title));
    if (rows.length > 1.5 * ROWS_A_CHART) {
        rows.sort(
            (a, b) =>
                differs(b) - differs(a) || !b.ratio - !a.ratio || sizeOf(b.ratio) - sizeOf(a.ratio)
        );
        parent.append(note('The largest differences come first.'));
    }
    parent.append(charts);
    paged(parent, rows, ROWS_A_CHART, page => drawRatios(charts, page, {title, reach, labelOf}));
}

function showRatios(parent, view) {
    const rows = report.comparisons.filter(row =>
        [row.machine, row.baseline_machine].some(
            names =>
                view.holds({machine: names}) ||
                names.split(',').some(machine => view.holds({machine}))
        )
    );

    parent.append(
        note(
            'Each ratio has its 95% interval, with all else held fixed. It is widened where ' +
                'a verdict needs more, since many comparisons are made at once. ' +
                `The band is the margin of ±${Number((100 * report.margin).toPrecision(3))}%.`
        ),
        legend(
            ['better', 'worse', 'same', 'inconclusive'].map(verdict => [
                verdict,
                verdictStyle(verdict),
            ])
        )
    );
    for (const some of groupBy(rows, row => `${row.metric} ${row.factor}`).values())
        showFactor(parent, some);
    return rows.length;
}

function trialSets(workloads, view, yOf) {
    return view.groups.flatMap((group, lane) => {
        const style = seriesStyle(lane);
        const rows = workloads.map(([, batches]) =>
            batches.filter(batch => view.groupOf(batch) === group)
        );
        /* They are spread across the lane, so that equal values do not hide each other. */
        const points = rows.flatMap((batches, row) =>
            batches.flatMap(batch =>
                view
                    .valuesOf(batch)
                    .map((x, place) => ({
                        x,
                        y: yOf(row, lane + (((batch.trials[place] * 0.618) % 1) - 0.5) * 0.55),
                        batch,
                        trial: batch.trials[place],
                    }))
            )
        );
        const averages = rows.map((batches, row) => ({
            x: typicalOf(batches.map(view.typical)),
            y: yOf(row, lane),
        }));
        const known = point => point.x !== null;

        return [
            {
                label: 'typical',
                data: averages.filter(known),
                pointStyle: 'line',
                rotation: 90,
                pointRadius: 7,
                borderWidth: 2,
                borderColor: theme.ink,
            },
            {
                ...style,
                label: 'trials',
                data: points.filter(known),
                clip: 8,
                borderWidth: 1,
                borderDash: [],
                pointRadius: points.length > 1500 ? 2 : 3.2,
                backgroundColor: `${style.borderColor}66`,
            },
        ];
    });
}

function showTrials(parent, view) {
    const batches = view.batches.filter(batch => view.typical(batch) !== null);
    const values = batches.flatMap(view.valuesOf).filter(value => value !== null);
    const {quantity, words} = view.metric;
    const charts = element('div');

    parent.append(
        note(`${capital(words)}. Each point is one trial; an upright line is what is typical.`),
        legend(view.groups.map((group, place) => [group, seriesStyle(place)])),
        charts
    );
    paged(parent, [...groupBy(batches, batch => batch.workload)], ROWS_A_CHART, page =>
        rowChart(charts, {
            title: `${capital(words)} of every trial`,
            lanes: view.groups.length,
            x: valueAxis(quantity, values),
            rows: page.map(([label]) => ({label})),
            describe: point =>
                `${format(quantity, point.x)}: ` +
                (point.batch ? `trial ${point.trial} on ${point.batch.subject}` : 'typical'),
            datasetsOf: yOf => trialSets(page, view, yOf),
        })
    );
    return batches.length;
}
