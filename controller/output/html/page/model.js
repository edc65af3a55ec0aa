/*
 * The report's data, from ../data.c and ../results.c. A result is the trials of one workload (a
 * job, direction and variant) on one subject (a machine in a run). Every average and interval comes
 * worked out.
 */
/* global plural, compareNames, distinct, groupBy */
/* exported report, nameWorkload, factOf, makeView */
'use strict';

const MOST_GROUPS = 24; /* that colours and shapes can tell apart */

/* Undoes ../pack.c. */
function unpack({count, columns}) {
    const entries = Object.entries(columns).map(([key, column]) => ({key, ...column}));
    const blank = Object.fromEntries(entries.map(({key, values}) => [key, values[0]]));
    const varying = entries.filter(({values}) => values.length > 1);

    return Array.from({length: count}, (_, place) => {
        const row = {...blank};

        for (const {key, values, at} of varying) row[key] = values[at.length ? at[place] : place];
        return row;
    });
}

const report = JSON.parse(document.getElementById('data').textContent);

for (const key of 'runs results arches gaps troubles ratios stalls histories'.split(' '))
    report[key] = unpack(report[key]);
for (const trial of report.timelines) trial.stalls = unpack(trial.stalls);

const everything = report.results.concat(report.gaps);
const jobsVary = distinct(everything, row => row.job).length > 1;
const directionsVary = distinct(report.results, row => row.direction).length > 1;
const editedJobs = new Set(
    [...groupBy(everything, row => `${row.job}\n${row.variant}`).values()]
        .filter(rows => distinct(rows, row => row.case_key).length > 1)
        .map(([row]) => row.job)
);

report.machines = distinct(everything, row => row.machine).sort(compareNames);

/* Those that some trial has. The same one may be asked of programs, and again of every job. */
function usableMetrics() {
    const has = ({column}) => report.results.some(result => result.typical[column] !== null);
    const areAlike = (a, b) =>
        a.name === b.name &&
        report.results.every(({typical}) => typical[a.column] === typical[b.column]);
    const usable = report.metrics
        .filter(has)
        .filter((metric, place, all) => !all.slice(0, place).some(one => areAlike(one, metric)));

    return usable.length ? usable : report.metrics.slice(0, 1);
}

report.metrics = usableMetrics();

/* Of two with one name, the later is that of all operations. */
report.namedMetrics = [...new Map(report.metrics.map(metric => [metric.name, metric])).values()];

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
    return Object.prototype.hasOwnProperty.call(row.facts, name) ? row.facts[name] : '';
}

for (const row of everything)
    Object.assign(row, {workload: nameWorkload(row), subject: nameSubject(row)});

/* Colours go to the finest way of parting the subjects that needs only a few; or it is null. */
function chooseGroups(results) {
    const ways = [
        row => (row.level && row.level.startsWith('arch=') ? null : row.level),
        row => row.subject,
        row => row.machine,
        row => factOf(row, 'arch'),
        row => factOf(row, 'kernel'),
    ];

    for (const groupOf of ways) {
        const names = distinct(results, groupOf);

        if (names.every(Boolean) && names.length > 1 && names.length <= MOST_GROUPS)
            return {groupOf, names: names.sort(compareNames)};
    }
    return null;
}

function oneGroup(results) {
    const subjects = distinct(results, row => row.subject);
    const machines = distinct(results, row => row.machine);
    const name =
        machines.length > 1
            ? `${plural(machines.length, 'machine')}; choose one to see it alone`
            : subjects.length > 1
              ? plural(subjects.length, 'run')
              : subjects[0];

    return {groupOf: () => name, names: [name]};
}

/* So that a machine keeps its colour when it is chosen. */
const groupsOfAll = chooseGroups(report.results);

/* What the sections show: one metric, on one machine or (if that is null) on all. */
function makeView(metric, machine) {
    const holds = row => machine === null || row.machine === machine;
    const results = report.results.filter(holds);
    const {groupOf, names} = groupsOfAll || chooseGroups(results) || oneGroup(results);

    return {
        metric,
        machine,
        holds,
        results,
        groupOf,
        groups: names,
        gaps: report.gaps.filter(holds),
        typical: result => result.typical[metric.column],
    };
}
