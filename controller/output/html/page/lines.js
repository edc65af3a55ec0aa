/* The sections that are a line for each workload and subject: sweeps, and latency. */
/* global report, element, note, paged, format, capital, typicalOf, extent, distinct, groupBy */
/* global MOST_COLOURS, nameWorkload, seriesStyle, legend, lineChart, fixedAxis, valueAxis */
/* exported showCurves, showLatency */
'use strict';

/* As report.sql has them: each one's name, and its place on a scale of nines. */
const PERCENTILES = [
    ['p50', 0.3],
    ['p75', 0.6],
    ['p90', 1],
    ['p99', 2],
    ['p99.9', 3],
    ['p99.99', 4],
    ['max', 5],
];

/* A chart for each subject if they are few, and otherwise for each workload. */
function makeFacets(lines, view) {
    const workloads = distinct(lines, line => line.workload);
    const subjects = groupBy(lines, line => line.batch.subject);
    const facets = [];

    if (subjects.size > Math.min(workloads.length, 4)) {
        return [...groupBy(lines, line => line.workload)].map(([caption, some]) => ({
            caption,
            lines: some,
            names: view.groups,
            nameOf: line => view.groupOf(line.batch),
        }));
    }
    for (let first = 0; first < workloads.length; first += MOST_COLOURS) {
        const names = workloads.slice(first, first + MOST_COLOURS);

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

/* A line has a workload, a batch and points. Every chart has the same scales. */
function drawFacets(parent, lines, view, {title, x, y, describe}) {
    const charts = element('div');
    let names = null;
    let grid = null;

    parent.append(charts);
    paged(parent, makeFacets(lines, view), 4, page => {
        const figures = page.map(facet => {
            if (facet.names !== names) {
                names = facet.names;
                charts.append(
                    legend(
                        names.map((name, place) => [name, seriesStyle(place)]),
                        true
                    ),
                    (grid = element('div.grid'))
                );
            }
            return grid.appendChild(element('div'));
        });

        page.forEach((facet, place) =>
            lineChart(figures[place], {
                title: `${title}: ${facet.caption}`,
                caption: facet.caption,
                scales: {x, y},
                describe: (point, set) => [describe(point), set.label],
                datasets: facet.lines.map(line => ({
                    ...seriesStyle(facet.names.indexOf(facet.nameOf(line))),
                    ...(facet.lines.length > 16 && {borderWidth: 0.6, pointRadius: 1.5}),
                    label: [line.workload, line.batch.subject].filter(Boolean).join(' on '),
                    data: line.points,
                })),
            })
        );
    });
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

/* A line for each workload and subject. `pointOf` is given a level's batches, and its number. */
function sweepLines(axis, batches, numbers, pointOf) {
    const heldOf = batch =>
        nameWorkload({
            ...batch,
            case_key: null,
            variant: Object.entries(batch.levels)
                .filter(([name]) => name !== axis)
                .map(pair => pair.join('='))
                .sort()
                .join(' '),
        });

    return [
        ...groupBy(batches, batch => JSON.stringify([heldOf(batch), batch.subject])).values(),
    ].map(some => ({
        workload: heldOf(some[0]),
        batch: some[0],
        points: [...groupBy(some, batch => batch.levels[axis])]
            .sort(([a], [b]) => numbers.get(a) - numbers.get(b))
            .map(([level, same]) => ({...pointOf(same, numbers.get(level)), level})),
    }));
}

function valuesAlong(lines, coordinate) {
    return lines.flatMap(line => line.points.map(point => point[coordinate]));
}

function showSweep(parent, view, axis, batches, numbers) {
    const lines = sweepLines(axis, batches, numbers, (same, x) => ({
        x,
        y: typicalOf(same.map(view.typical)),
    }));
    const title = `${capital(view.metric.words)} against ${axis}`;

    parent.append(element('h3', title));
    drawFacets(parent, lines, view, {
        title,
        x: sweepAxis(axis, numbers),
        y: valueAxis(view.metric.quantity, valuesAlong(lines, 'y')),
        describe: point => `${axis}=${point.level}: ${format(view.metric.quantity, point.y)}`,
    });
}

/* The knee is where the line turns upward. A rate of 0 is no limit, and so the greatest load. */
function showLoad(parent, view, axis, batches, numbers) {
    const loads = new Map([...numbers].map(([level, number]) => [level, number || Infinity]));
    const lines = sweepLines(axis, batches, loads, same => ({
        x: typicalOf(same.map(batch => batch.iops)),
        y: typicalOf(same.map(batch => batch.p99)),
    }));
    const title = `p99 latency against IOPS, as ${axis} grows`;

    parent.append(element('h3', title));
    drawFacets(parent, lines, view, {
        title,
        x: {...valueAxis('count', valuesAlong(lines, 'x')), title: {display: true, text: 'IOPS'}},
        y: valueAxis('time', valuesAlong(lines, 'y')),
        describe: ({level, x, y}) =>
            `${axis}=${level}: ${format('count', x)} IOPS, p99 ${format('time', y)}`,
    });
}

function showCurves(parent, view) {
    const measured = view.batches.filter(batch => view.typical(batch) !== null);
    let count = 0;

    parent.append(note('The typical trial at each level.'));
    for (const axis of new Set(measured.flatMap(batch => Object.keys(batch.levels)))) {
        const batches = measured.filter(batch => axis in batch.levels);
        const numbers = readLevels(distinct(batches, batch => batch.levels[axis]));

        if (numbers) {
            const timed = batches.filter(batch => batch.iops && batch.p99);

            showSweep(parent, view, axis, batches, numbers);
            if (report.loads.includes(axis) && timed.length)
                showLoad(parent, view, axis, timed, numbers);
            count++;
        }
    }
    return count;
}

/* A logarithm needs at least a nanosecond. */
function showLatency(parent, view) {
    const lines = view.batches
        .filter(batch => batch.points[0] !== null)
        .map(batch => ({
            workload: batch.workload,
            batch,
            points: PERCENTILES.map(([name, x], place) => ({
                x,
                y: Math.max(batch.points[place], 1),
                name,
            })),
        }));

    parent.append(
        note("Percentiles of every operation, from the trials' merged histograms, on a log scale.")
    );
    drawFacets(parent, lines, view, {
        title: 'Latency percentiles',
        x: fixedAxis(
            0.1,
            5.2,
            PERCENTILES.filter(([name]) => name !== 'p75').map(([name, x]) => [x, name])
        ),
        y: valueAxis('time', valuesAlong(lines, 'y'), 'log'),
        describe: point => `${point.name}: ${format('time', point.y)}`,
    });
    return lines.length;
}
