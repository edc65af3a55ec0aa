/* The sections that are a line for each workload and subject: sweeps, and latency. */
/* global report, element, note, paged, format, capital, extent, distinct, groupBy, nameWorkload */
/* global textColumn, figureColumn, foldedTable, seriesStyle, legend, groupLegend, lineChart */
/* global thinned, fixedAxis, valueAxis */
/* exported showCurves, showLatency */
'use strict';

const LINES_A_CHART = 8;
const MOST_DRAWN = 50; /* lines of a chart of one workload */
const MOST_MARKED = 24; /* lines of a chart that have marks at their points */

/* As REPORT_PERCENTILES has them: each one's name, and its place on a scale of nines. */
const PERCENTILES = [
    ['p50', 0.3],
    ['p75', 0.6],
    ['p90', 1],
    ['p99', 2],
    ['p99.9', 3],
    ['p99.99', 4],
    ['max', 5],
];

function facetOfWorkload(workload, lines, view) {
    const heightOf = line => line.points.reduce((sum, point) => sum + point.y, 0);
    const isThinned = lines.length > MOST_DRAWN;

    return {
        caption: isThinned
            ? `${workload} (${MOST_DRAWN} of ${lines.length}, from the lowest to the highest)`
            : workload,
        lines: isThinned
            ? thinned(
                  lines.sort((a, b) => heightOf(a) - heightOf(b)),
                  MOST_DRAWN
              )
            : lines,
        names: view.groups,
        nameOf: line => view.groupOf(line.result),
    };
}

/* A chart for each subject if they are few, and otherwise for each workload. */
function makeFacets(lines, view) {
    const workloads = distinct(lines, line => line.workload);
    const subjects = groupBy(lines, line => line.result.subject);
    const facets = [];

    if (subjects.size > Math.min(workloads.length, 4))
        return [...groupBy(lines, line => line.workload)].map(([workload, some]) =>
            facetOfWorkload(workload, some, view)
        );
    for (let first = 0; first < workloads.length; first += LINES_A_CHART) {
        const names = workloads.slice(first, first + LINES_A_CHART);

        for (const [caption, some] of subjects)
            facets.push({
                caption,
                lines: some.filter(line => names.includes(line.workload)),
                names,
                nameOf: line => line.workload,
            });
    }
    return facets.filter(facet => facet.lines.length);
}

function facetLegend({names}, lines, view) {
    if (names === view.groups)
        return groupLegend(
            view,
            lines.map(line => line.result),
            true
        );
    return legend(
        names.map((name, place) => [name, seriesStyle(place)]),
        true
    );
}

function lineOf(line, facet) {
    return {
        ...seriesStyle(facet.names.indexOf(facet.nameOf(line))),
        ...(facet.lines.length > MOST_MARKED && {borderWidth: 0.6, pointRadius: 0}),
        label: `${line.workload} on ${line.result.subject}`,
        data: line.points,
    };
}

/* A line has a workload, a result and points. Every chart has the same scales. */
function drawFacets(parent, lines, view, {key, title, x, y, describe}) {
    const facets = makeFacets(lines, view);
    const charts = parent.appendChild(element('div'));
    /* All the cells of a grid must be there before a chart takes its width from one. */
    const addCell = (facet, place) => {
        if (facet.names !== facets[place - 1]?.names)
            charts.append(facetLegend(facet, lines, view), element('div.grid'));
        return charts.lastChild.appendChild(element('div'));
    };

    paged(parent, key, facets.length, 4, (from, to) =>
        facets
            .slice(from, to)
            .map((facet, place) => [facet, addCell(facet, from + place)])
            .forEach(([facet, cell]) =>
                lineChart(cell, {
                    title: `${title}: ${facet.caption}`,
                    caption: facet.caption,
                    scales: {x, y},
                    describe: (point, set) => [describe(point), set.label],
                    datasets: facet.lines.map(line => lineOf(line, facet)),
                })
            )
    );
}

/* For a table whose rows each have a result. */
function resultColumns() {
    return [
        textColumn('workload', row => row.result.workload),
        textColumn('on', row => row.result.subject),
    ];
}

/* A Map from each level to its number; or null, if they are not all sizes, counts or times. */
function readLevels(levels) {
    const isTime = levels.some(level => /\d(s|ms|us|ns|h)$/.test(level));
    const factors = isTime
        ? {'': 1, ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600, d: 86400}
        : {'': 1, '%': 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40, p: 2 ** 50};
    const numbers = levels
        .map(level => /^(\d+\.?\d*)([a-z%]{0,2})$/.exec(level))
        .map(parts => (parts ? parts[1] * factors[parts[2]] : NaN));

    if (
        levels.length < 2 ||
        numbers.some(isNaN) ||
        levels.every(level => level === '0' || level === '1')
    )
        return null;
    return new Map(levels.map((level, place) => [level, numbers[place]]));
}

function sweepAxis(axis, numbers) {
    const [least, most] = extent([...numbers.values()]);
    const isLog = least > 0 && most >= 8 * least;
    const spare = isLog ? (most / least) ** 0.05 : (most - least) / 20;
    const ticks = [...numbers]
        .map(([level, number]) => [number, level])
        .sort((a, b) => a[0] - b[0]);

    return {
        ...fixedAxis(
            isLog ? least / spare : least - spare,
            isLog ? most * spare : most + spare,
            ticks,
            isLog
        ),
        title: {display: true, text: axis},
    };
}

/* A result's workload, less its level on one axis. */
function nameHeld(result, axis) {
    return nameWorkload({
        ...result,
        case_key: null,
        variant: Object.entries(result.levels)
            .filter(([name]) => name !== axis)
            .map(pair => pair.join('='))
            .sort()
            .join(' '),
    });
}

/* A line for each workload and subject. `placeOf` is given a result, and its level's number. */
function sweepLines(axis, results, numbers, placeOf) {
    const numberOf = result => numbers.get(result.levels[axis]);
    const pointOf = result => {
        const [x, y] = placeOf(result, numberOf(result));

        return {x, y, result, level: result.levels[axis]};
    };
    const workloads = [...groupBy(results, result => result.workload).values()].sort(
        ([a], [b]) => numberOf(a) - numberOf(b)
    );

    return [...groupBy(workloads, ([first]) => nameHeld(first, axis))].flatMap(([workload, some]) =>
        [...groupBy(some.flat(), result => result.subject).values()].map(own => ({
            workload,
            result: own[0],
            points: own.map(pointOf),
        }))
    );
}

function valuesAlong(lines, coordinate) {
    return lines.flatMap(line => line.points.map(point => point[coordinate]));
}

function showSweep(parent, view, axis, results, numbers) {
    const lines = sweepLines(axis, results, numbers, (result, x) => [x, view.typical(result)]);
    const title = `${capital(view.metric.words)} against ${axis}`;

    parent.append(element('h3', title));
    drawFacets(parent, lines, view, {
        key: `sweep ${axis}`,
        title,
        x: sweepAxis(axis, numbers),
        y: valueAxis(view.metric.quantity, valuesAlong(lines, 'y')),
        describe: point => `${axis}=${point.level}: ${format(view.metric.quantity, point.y)}`,
    });
    foldedTable(
        parent,
        `sweep table ${axis}`,
        [
            ...resultColumns(),
            {...textColumn(axis, point => point.level), order: point => point.x},
            figureColumn(view.metric.words, view.metric.quantity, point => point.y),
        ],
        () => lines.flatMap(line => line.points)
    );
}

/* The knee is where the line turns upward. A rate of 0 is no limit, and so the greatest load. */
function showLoad(parent, view, axis, results, numbers) {
    const loads = new Map([...numbers].map(([level, number]) => [level, number || Infinity]));
    const lines = sweepLines(axis, results, loads, result => [result.iops, result.p99]);
    const title = `p99 latency against IOPS, as ${axis} grows`;

    parent.append(element('h3', title));
    drawFacets(parent, lines, view, {
        key: `load ${axis}`,
        title,
        x: {...valueAxis('count', valuesAlong(lines, 'x')), title: {display: true, text: 'IOPS'}},
        y: valueAxis('time', valuesAlong(lines, 'y')),
        describe: ({level, x, y}) =>
            `${axis}=${level}: ${format('count', x)} IOPS, p99 ${format('time', y)}`,
    });
    foldedTable(
        parent,
        `load table ${axis}`,
        [
            ...resultColumns(),
            figureColumn('IOPS', 'count', point => point.x),
            figureColumn('p99 latency', 'time', point => point.y),
        ],
        () => lines.flatMap(line => line.points)
    );
}

function showCurves(parent, view) {
    const measured = view.results.filter(result => view.typical(result) !== null);
    let count = 0;

    parent.append(note('The typical trial at each level.'));
    for (const axis of new Set(distinct(measured, result => result.levels).flatMap(Object.keys))) {
        const results = measured.filter(result => axis in result.levels);
        const numbers = readLevels(distinct(results, result => result.levels[axis]));

        if (numbers) {
            const timed = results.filter(result => result.iops && result.p99);

            showSweep(parent, view, axis, results, numbers);
            if (report.loads.includes(axis) && timed.length)
                showLoad(parent, view, axis, timed, numbers);
            count++;
        }
    }
    return count;
}

/* A logarithm needs at least a nanosecond. */
function showLatency(parent, view) {
    const lines = view.results
        .filter(result => result.latencies[0] !== null)
        .map(result => ({
            workload: result.workload,
            result,
            points: PERCENTILES.map(([name, x], place) => ({
                x,
                y: Math.max(result.latencies[place], 1),
                name,
            })),
        }));

    parent.append(
        note("Percentiles of every operation, from the trials' merged histograms, on a log scale.")
    );
    drawFacets(parent, lines, view, {
        key: 'latency',
        title: 'Latency percentiles',
        x: fixedAxis(
            0.1,
            5.2,
            PERCENTILES.filter(([name]) => name !== 'p75').map(([name, x]) => [x, name])
        ),
        y: valueAxis('time', valuesAlong(lines, 'y'), 'log'),
        describe: point => `${point.name}: ${format('time', point.y)}`,
    });
    foldedTable(
        parent,
        'latency table',
        [
            ...resultColumns(),
            ...PERCENTILES.map(([name], place) =>
                figureColumn(name, 'time', line => line.result.latencies[place])
            ),
        ],
        () => lines
    );
    return lines.length;
}
