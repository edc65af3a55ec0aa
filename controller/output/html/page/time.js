/* The sections that have time along them: within a trial, and from run to run. */
/* global element, note, table, paged, chooser, format, plural, capital, extent, distinct */
/* global report, nameWorkload, theme, seriesStyle, legend, lineChart, shade, clearCharts */
/* global fixedAxis, valueAxis */
/* exported showTimelines, showHistories */
'use strict';

const COUNTERS = {
    dirty_bytes: 'dirty',
    writeback_bytes: 'under writeback',
    written_back_bytes: 'written back a second (right)',
};
const GUTTER = 78; /* of both charts, so that their times line up */

let chosenTrial = null;

function nameTrial(trial) {
    return [
        report.runs.length > 1 && `run ${trial.run_id}`,
        trial.machine,
        nameWorkload({
            job: distinct(trial.series, one => one.job).join('+'),
            variant: trial.variant,
        }),
        `round ${trial.round}`,
        trial.status !== 'ok' && trial.status,
        trial.stalls.length && plural(trial.stalls.length, 'stall'),
    ]
        .filter(Boolean)
        .join(' · ');
}

/* Each value holds from the point before it, so the line is drawn in steps. */
function stepped(series, label, place) {
    const data = series.points.map(([x, y]) => ({x, y}));

    return {
        ...seriesStyle(place),
        label,
        pointRadius: 0,
        borderWidth: 1.3,
        stepped: 'after',
        data: [{x: series.start, y: data[0].y}, ...data],
    };
}

function gutter(quantity, sets, position = 'left') {
    const axis = valueAxis(
        quantity,
        sets.flatMap(set => set.data.map(point => point.y)),
        'linear'
    );

    return {
        ...axis,
        position,
        grid: {...axis.grid, drawOnChartArea: position === 'left'},
        afterFit: scale => {
            scale.width = GUTTER;
        },
    };
}

function showStacks(parent, trial) {
    const seen = trial.stalls.filter(stall => stall.state);
    const time = value => element('span.number', format('time', value));

    if (seen.length)
        table(
            parent.appendChild(element('div.stalls')),
            ['stalled at', 'for', 'its thread was', 'in the kernel, from the innermost function'],
            seen,
            stall => [
                time(stall.start_ns),
                time(stall.duration_ns),
                stall.state,
                element('code', (stall.stack || '').split(';').reverse().join(' < ')),
            ],
            4
        );
}

function drawTrial(parent, trial) {
    const rates = trial.series.map((one, place) =>
        stepped(one, `${one.job} ${one.direction}s`, place)
    );
    const counters = trial.counters
        .filter(one => one.name !== 'written_back_bytes' || one.points.some(([, y]) => y))
        .map((one, place) => ({
            ...stepped(one, COUNTERS[one.name], place + 2),
            borderDash: seriesStyle(place).borderDash,
            yAxisID: one.name === 'written_back_bytes' ? 'rate' : 'y',
        }));
    const flows = counters.filter(set => set.yAxisID === 'rate');
    const spans = trial.stalls.map(stall => [
        stall.start_ns / 1e9,
        (stall.start_ns + stall.duration_ns) / 1e9,
    ]);
    const x = valueAxis(
        'seconds',
        rates.flatMap(set => set.data.map(point => point.x)),
        'exact'
    );
    const rate = gutter('rate', flows, 'right');
    const figure = parent.appendChild(element('figure'));
    const draw = (title, datasets, scales, more) =>
        lineChart(figure, {
            title,
            datasets,
            scales: {x, ...scales},
            plugins: [shade(spans, `${theme.bad}38`)],
            above: legend(
                datasets.slice(0, 16).map(set => [set.label, set]),
                true
            ),
            describe: (point, set) =>
                `${set.label} at ${point.x.toFixed(2)} s: ` +
                format(set.yAxisID === 'y' ? 'bytes' : 'rate', point.y),
            ...more,
        });

    draw(
        'Throughput over time',
        rates,
        {
            y: gutter('rate', rates),
            ...(flows.length && {
                rate: {...rate, ticks: {display: false}, grid: {display: false, drawBorder: false}},
            }),
        },
        {caption: nameTrial(trial)}
    );
    if (counters.length)
        draw(
            'Writeback counters',
            counters,
            {
                y: gutter(
                    'bytes',
                    counters.filter(set => set.yAxisID === 'y')
                ),
                ...(flows.length && {rate}),
            },
            {height: 170}
        );
    showStacks(figure, trial);
}

function showStalls(parent, view) {
    const stalls = report.stalls.filter(view.holds);
    const time = value => value !== null && element('span.number', format('time', value));

    if (!stalls.length) return;
    parent.append(
        element(
            'h3',
            report.stallCount > report.stalls.length
                ? `The longest ${report.stalls.length} of ${plural(report.stallCount, 'stall')}`
                : 'Stalls, the longest first'
        )
    );
    table(
        parent,
        ['', 'on', 'round', 'start', 'length', 'likely cause', 'its thread was', 'recurs every'],
        stalls,
        stall => [
            nameWorkload(stall),
            stall.machine + (report.runs.length > 1 ? ` · run ${stall.run_id}` : ''),
            stall.round,
            time(stall.start_ns),
            time(stall.duration_ns),
            stall.cause,
            stall.doing,
            time(stall.period_ns),
        ],
        8
    );
}

function showTimelines(parent, view) {
    const trials = report.timelines.filter(trial => view.holds(trial) && trial.series.length);
    const charts = element('div');
    const choose = place => {
        clearCharts(charts);
        drawTrial(charts, (chosenTrial = trials[place]));
    };
    const chosen = Math.max(trials.indexOf(chosenTrial), 0);

    parent.append(
        note(
            'Throughput within one trial, with any stalls shaded. ',
            "Beneath it are the whole machine's writeback counters.",
            report.timelines.length < report.sampledTrials &&
                ` This file holds ${report.timelines.length} of ${report.sampledTrials} trials, ` +
                    'beginning with those that failed or stalled.'
        ),
        element(
            'div.controls',
            trials.length > 1 && chooser('Trial', trials.map(nameTrial), chosen, choose)
        ),
        charts
    );
    if (trials.length) choose(chosen);
    showStalls(parent, view);
    return report.timelines.length;
}

/* It is upright at a step, which lies halfway between two runs. */
function levelLine({levels, changes}) {
    const steps = new Set(changes.filter(change => !change.isTrend).map(change => change.at));

    return levels.flatMap((y, x) => [
        ...(steps.has(x) ? [levels[x - 1], y].map(level => ({x: x - 0.5, y: level})) : []),
        {x, y},
    ]);
}

function drawHistory(parent, history) {
    const targetsVary = report.histories.some(
        other => other.machine === history.machine && other.target !== history.target
    );
    const {quantity, words} = report.metrics.find(metric => metric.name === history.metric);
    const count = history.runs.length;
    const spans = history.changes.map(({isTrend, at, until}) =>
        isTrend ? [at, until] : [at - 0.5, at - 0.5]
    );
    const isHere = run => report.runs.some(own => own.run_id === run);
    const caption = [
        capital(words),
        nameWorkload(history),
        history.machine,
        targetsVary && history.target,
    ]
        .filter(Boolean)
        .join(' · ');
    const each = Math.ceil(count / 8);

    lineChart(parent, {
        title: caption,
        caption,
        height: 190,
        describe: point =>
            (point.run ? `run ${point.run}, ${report.dates[point.run].slice(0, 10)}` : 'level') +
            `: ${format(quantity, point.y)}`,
        plugins: [shade(spans, `${theme.bad}20`, theme.bad)],
        scales: {
            x: {
                ...fixedAxis(
                    -0.5,
                    count - 0.5,
                    history.runs
                        .map((run, place) => [place, `run ${run}`])
                        .filter(([place]) => (count - 1 - place) % each === 0)
                ),
                grid: {display: false},
            },
            y: valueAxis(quantity, [extent(history.values)[1]], 'linear'),
        },
        datasets: [
            {
                ...seriesStyle(0),
                label: 'runs',
                borderWidth: 1,
                pointRadius: history.runs.map(run => (isHere(run) ? 3.5 : 2.5)),
                pointBackgroundColor: history.runs.map(run =>
                    isHere(run) ? theme.series[0] : theme.paper
                ),
                data: history.values.map((y, x) => ({x, y, run: history.runs[x]})),
            },
            {
                ...seriesStyle(1),
                label: 'levels',
                pointRadius: 0,
                data: levelLine(history),
            },
        ],
    }).append(...history.changes.map(change => note(change.finding)));
}

function showHistories(parent, view) {
    const histories = report.histories
        .filter(view.holds)
        .sort((a, b) => b.changes.length - a.changes.length);
    const changed = histories.filter(history => history.changes.length).length;
    const grid = element('div.grid');

    parent.append(
        note(
            'Each case over ',
            Object.keys(report.dates).length < report.mostRuns
                ? 'its runs'
                : `${report.mostRuns} runs`,
            ", with this report's filled in. ",
            changed
                ? `${changed} of ${histories.length} changed: a line marks a step, a band a trend.`
                : 'There is no step or trend.'
        ),
        grid
    );
    paged(parent, histories, 4, page =>
        page
            .map(history => [grid.appendChild(element('div')), history])
            .forEach(([cell, history]) => drawHistory(cell, history))
    );
    return histories.length;
}
