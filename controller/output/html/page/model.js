/*
 * The report's data, from ../data.c. A batch is the trials of one workload
 * (a job, direction and variant) on one subject (a machine in a run).
 */
/* global distinct, groupBy, typicalOf */
/* exported report, MOST_COLOURS, nameWorkload, factOf, makeView */
'use strict';

const MOST_COLOURS = 8;

function unpack(columns) {
    const entries = Object.entries(columns);
    const [, first] = entries[0] || [null, {at: [], values: []}];

    return (first.at.length ? first.at : first.values).map((_, row) =>
        Object.fromEntries(
            entries.map(([key, {values, at}]) => [key, values[at.length ? at[row] : row]])
        )
    );
}

const report = JSON.parse(document.getElementById('data').textContent);

for (const key of ['runs', 'batches', 'gaps', 'comparisons', 'stalls', 'histories'])
    report[key] = unpack(report[key]);
for (const trial of report.timelines) trial.stalls = unpack(trial.stalls);

const everything = report.batches.concat(report.gaps);
const jobsVary = distinct(everything, row => row.job).length > 1;
const directionsVary = distinct(report.batches, row => row.direction).length > 1;

report.machines = distinct(everything, row => row.machine);

/* Neither side had any, as with stalls: there is no ratio, and no difference. */
for (const row of report.comparisons) {
    if (row.basis === 'all_zero') row.ratio = 1;
}

const caseKeys = groupBy(everything, row => JSON.stringify([row.job, row.variant]));
const editedJobs = new Set(
    [...caseKeys.values()]
        .filter(rows => distinct(rows, row => row.case_key).length > 1)
        .map(([row]) => row.job)
);

/* Of any row that has a job and a variant. It leaves out what every workload shares. */
function nameWorkload(row, mayBeEmpty = false) {
    return [
        (jobsVary || !(row.variant || mayBeEmpty)) && row.job,
        directionsVary && row.direction,
        row.variant,
        editedJobs.has(row.job) && row.case_key && `case ${row.case_key.slice(0, 8)}`,
    ]
        .filter(Boolean)
        .join(' · ');
}

function nameSubject(row) {
    return [
        (report.machines.length > 1 || report.runs.length === 1) && row.machine,
        report.runs.length > 1 && `run ${row.run}`,
    ]
        .filter(Boolean)
        .join(' · ');
}

function factOf(row, name) {
    return row.facts && Object.prototype.hasOwnProperty.call(row.facts, name)
        ? row.facts[name]
        : '';
}

for (const row of everything)
    Object.assign(row, {workload: nameWorkload(row), subject: nameSubject(row)});

/* Colours go to the finest way of parting the subjects that needs only a few. */
function chooseGroups(batches) {
    const ways = [
        row => (row.level && row.level.startsWith('arch=') ? null : row.level),
        row => row.subject,
        row => row.machine,
        row => factOf(row, 'arch'),
        row => factOf(row, 'kernel'),
    ];
    const fits = way => {
        const names = distinct(batches, way);

        return names.every(Boolean) && names.length > 1 && names.length <= MOST_COLOURS;
    };

    return ways.find(fits) || (() => '');
}

/* What the sections show: one metric, on one machine or (if that is null) on all. */
function makeView(metricPlace, machine) {
    const holds = row => machine === null || row.machine === machine;
    const batches = report.batches.filter(holds);
    const groupOf = chooseGroups(batches);

    return {
        holds,
        batches,
        groupOf,
        groups: distinct(batches, groupOf),
        gaps: report.gaps.filter(holds),
        metric: report.metrics[metricPlace],
        valuesOf: batch => batch.values[metricPlace],
        typical: batch => typicalOf(batch.values[metricPlace]),
    };
}
