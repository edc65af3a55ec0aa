/* Each case from run to run, with its steps and trends. */
/* global element, note, paged, format, capital, extent, report, nameWorkload, theme */
/* global textColumn, figureColumn, foldedTable, seriesStyle, lineChart, shade */
/* global fixedAxis, valueAxis */
/* exported showHistories */
'use strict';

/* It is upright at a step, which lies halfway between two runs. */
function levelLine({levels, changes}) {
    const steps = new Set(changes.filter(change => !change.isTrend).map(change => change.at));

    return levels.flatMap((y, x) => [
        ...(steps.has(x) ? [levels[x - 1], y].map(level => ({x: x - 0.5, y: level})) : []),
        {x, y},
    ]);
}

function nameHistory(history) {
    const targetsVary = report.histories.some(
        other => other.machine === history.machine && other.target !== history.target
    );

    return [
        capital(history.words),
        nameWorkload(history),
        history.machine,
        targetsVary && history.target,
    ]
        .filter(Boolean)
        .join(' · ');
}

function tabulateHistory(parent, history, key) {
    foldedTable(
        parent,
        key,
        [
            {...textColumn('run', place => history.runs[place]), order: place => place},
            textColumn('started', place => report.dates[history.runs[place]].slice(0, 10)),
            figureColumn(history.words, history.quantity, place => history.values[place]),
        ],
        () => [...history.runs.keys()]
    );
}

function drawHistory(parent, history) {
    const {quantity} = history;
    const count = history.runs.length;
    const spans = history.changes.map(({isTrend, at, until}) =>
        isTrend ? [at, until] : [at - 0.5, at - 0.5]
    );
    const isHere = run => report.runs.some(own => own.run_id === run);
    const caption = nameHistory(history);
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
    tabulateHistory(parent, history, `history ${caption}`);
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
    paged(parent, 'history', histories.length, 4, (from, to) =>
        histories
            .slice(from, to)
            .map(history => [grid.appendChild(element('div')), history])
            .forEach(([cell, history]) => drawHistory(cell, history))
    );
    return histories.length;
}
