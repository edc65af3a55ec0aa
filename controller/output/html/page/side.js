/* The sections that are tables of typical figures: side by side, and phases. */
/* global element, note, paged, table, textColumn, figureColumn, format, plural, capital */
/* global compareNames, extent, distinct, groupBy, report, nameWorkload, factOf */
/* exported showSideBySide, showPhases */
'use strict';

const COLUMN_WIDTH = 110; /* pixels */
const FEWEST_COLUMNS = 4;

/* An entry is a `value` with perhaps an `aside`, or else a `trouble`. */
function spellEntry({value, aside, trouble}, quantity) {
    return trouble || [format(quantity, value), aside].filter(Boolean).join(' ');
}

function drawEntry({value, aside, trouble}, quantity, most) {
    const bar = element('div.bar');

    if (trouble) return element('div.bad', trouble);
    bar.style.width = `${value > 0 ? (100 * value) / most : 0}%`;
    return element(
        'div.figure',
        element('b', format(quantity, value)),
        ' ',
        element('small', aside),
        bar
    );
}

/* A full bar stands for `most`, in every cell. */
function barColumn(title, entriesOf, quantity, most) {
    return {
        title,
        order: row => entriesOf(row)[0]?.value ?? null,
        text: row =>
            entriesOf(row)
                .map(entry => spellEntry(entry, quantity))
                .join(', '),
        draw: row => entriesOf(row).map(entry => drawEntry(entry, quantity, most)),
    };
}

function greatest(entries) {
    return extent(entries.filter(entry => !entry.trouble).map(entry => entry.value))[1];
}

/*
 * Each entry has a `workload` and a `subject`. The longer list runs down the page, and if both are
 * long it takes several tables.
 */
function crossTable(parent, key, entries, {quantity, heading, detailsOf}) {
    const workloads = distinct(entries, entry => entry.workload);
    const bySubject = groupBy(entries, entry => entry.subject);
    const subjects = [...bySubject.keys()].sort(compareNames);
    const isTurned = subjects.length > Math.max(workloads.length, 4);
    const [rows, columns] = isTurned ? [subjects, workloads] : [workloads, subjects];
    const entriesOf = (subject, workload) =>
        bySubject.get(subject).filter(entry => entry.workload === workload);
    const cellAt = (row, column) => (isTurned ? entriesOf(row, column) : entriesOf(column, row));
    const room = Math.max(Math.floor(parent.clientWidth / COLUMN_WIDTH) - 2, FEWEST_COLUMNS);
    const each = Math.ceil(columns.length / Math.ceil(columns.length / room));
    const most = greatest(entries);
    const first = {
        ...textColumn(isTurned ? heading : 'workload', row => row),
        draw: row => [row, isTurned && detailsOf(row)],
    };
    const columnOf = name => ({
        ...barColumn(name, row => cellAt(row, name), quantity, most),
        below: !isTurned && detailsOf(name),
    });
    const tables = parent.appendChild(element('div'));

    tables.style.setProperty('--columns', each);
    paged(parent, key, Math.ceil(columns.length / each), 3, (from, to) => {
        for (let place = from; place < to; place++) {
            const some = columns.slice(place * each, (place + 1) * each);

            table(tables, `${key} ${place}`, [first, ...some.map(columnOf)], rows);
        }
    });
}

/* With one subject, there is room for every metric. */
function metricTable(parent, key, entries, view) {
    const rows = [...groupBy(entries, entry => entry.workload).values()];
    const others = report.namedMetrics.filter(
        ({name, column}) =>
            name !== view.metric.name &&
            entries.some(({result}) => result && result.typical[column] !== null)
    );
    const only = some => (some.length === 1 ? some : some.filter(entry => entry.result));
    const otherColumn = ({words, quantity, column}) =>
        figureColumn(words, quantity, some =>
            only(some).length === 1 ? (only(some)[0].result?.typical[column] ?? null) : null
        );
    const shown = some => some.filter(entry => entry.value !== null);

    table(
        parent,
        key,
        [
            textColumn('workload', ([entry]) => entry.workload),
            barColumn(view.metric.words, shown, view.metric.quantity, greatest(entries)),
            ...others.map(otherColumn),
        ],
        rows
    );
}

function showArchitectures(parent, view) {
    const entries = report.arches
        .filter(row => view.machine === null && view.typical(row) !== null)
        .map(row => ({
            workload: nameWorkload(row),
            subject: row.arch,
            value: view.typical(row),
            aside: plural(row.machines, 'machine'),
        }));

    if (!entries.length) return;
    parent.append(element('h3', 'Architectures: typical of their machines'));
    crossTable(parent, 'arches', entries, {
        quantity: view.metric.quantity,
        heading: 'architecture',
        detailsOf: () => '',
    });
    parent.append(element('h3', 'Machines'));
}

/* A subject has several results of one workload if its facts changed during the run. */
function resultEntries(view, withCounts) {
    const entryOf = (result, isSplit) => ({
        workload: result.workload,
        subject: result.subject,
        run: result.run,
        result,
        value: view.typical(result),
        aside: (
            (withCounts ? `n=${result.rounds.length} ` : '') +
            (isSplit ? `${result.target ?? ''} ${factOf(result, 'kernel')}` : '')
        ).trim(),
    });

    return [...groupBy(view.results, result => result.workload).values()].flatMap(results => {
        const bySubject = groupBy(results, result => result.subject);

        return results.map(result => entryOf(result, bySubject.get(result.subject).length > 1));
    });
}

/* A trial with no result has no direction, so it belongs beside each workload of its job. */
function gapEntries(view) {
    const caseOf = row => JSON.stringify([row.job, row.variant, row.case_key]);
    const cases = groupBy(view.gaps.length ? view.results : [], caseOf);

    return view.gaps.flatMap(gap =>
        distinct(cases.get(caseOf(gap)) || [gap], row => row.workload).map(workload => ({
            workload,
            subject: gap.subject,
            run: gap.run,
            trouble: `${gap.count} ${gap.status}`,
        }))
    );
}

/* Workloads share a table only if the same runs have them, so that plans leave no blank cells. */
function partByRuns(entries) {
    const runsOf = new Map(
        [...groupBy(entries, entry => entry.workload)].map(([workload, some]) => [
            workload,
            distinct(some, entry => entry.run)
                .sort((a, b) => a - b)
                .join(', '),
        ])
    );

    return groupBy(entries, entry => runsOf.get(entry.workload));
}

/* Returns a function from a subject to what sets it apart from the others. */
function subjectDetails(view) {
    const rows = view.results.concat(view.gaps);
    const subjects = groupBy(rows, row => row.subject);
    const details = [
        row => factOf(row, 'arch'),
        row => factOf(row, 'kernel'),
        row => (/^(arch|kernel)=/.test(row.level) ? '' : row.level),
    ].filter(detailOf => distinct(rows, detailOf).filter(Boolean).length > 1);

    return subject => details.map(detailOf => element('small', detailOf(subjects.get(subject)[0])));
}

function showPart(parent, runs, entries, view) {
    const key = `side ${runs}`;

    if (distinct(entries, entry => entry.subject).length === 1)
        metricTable(parent, key, entries, view);
    else
        crossTable(
            parent,
            key,
            entries.filter(entry => entry.value !== null),
            {quantity: view.metric.quantity, heading: 'on', detailsOf: subjectDetails(view)}
        );
}

/* `counts` are the distinct numbers of trials. */
function spellAverage(counts) {
    if (counts.every(count => count === 1)) return 'of one trial';
    return (
        `typical of ${counts.length === 1 ? counts[0] : 'n'} trials: their geometric mean ` +
        'without the highest and the lowest fifth, or their plain mean if any is 0'
    );
}

function showSideBySide(parent, view) {
    const counts = distinct(view.results, result => result.rounds.length);
    const parts = [
        ...partByRuns(resultEntries(view, counts.length > 1).concat(gapEntries(view))),
    ].filter(([, entries]) => entries.some(entry => entry.value !== null));
    const tables = element('div');

    parent.append(
        note(
            `${capital(view.metric.words)}, ${spellAverage(counts)}. `,
            `${view.metric.moreIsBetter ? 'More' : 'Less'} is better. `,
            'The bars of a table have one scale.'
        )
    );
    showArchitectures(parent, view);
    parent.append(tables);
    paged(parent, 'side', parts.length, 8, (from, to) => {
        for (const [runs, entries] of parts.slice(from, to)) {
            const {plan} = report.runs.find(run => run.run_id === entries[0].run);
            const subjects = distinct(entries, entry => entry.subject);
            const which = subjects.length > 1 ? `run ${runs}` : subjects[0];

            if (parts.length > 1) tables.append(element('h3', `${plan}: ${which}`));
            showPart(tables, runs, entries, view);
        }
    });
    return parts.length;
}

/* The directions of a job have the same phases. */
function showPhases(parent, view) {
    const timed = view.results.filter(result => result.phases.some(time => time !== null));
    const jobs = [
        ...groupBy(timed, row =>
            JSON.stringify([row.job, row.variant, row.case_key, row.subject, row.rounds[0]])
        ).values(),
    ].map(([first]) => first);
    const phaseColumn = (phase, place) =>
        jobs.some(job => job.phases[place] !== null) &&
        figureColumn(phase, 'time', job => job.phases[place]);

    parent.append(note('The typical time of each part of a trial.'));
    table(
        parent,
        'phases',
        [
            textColumn('workload', job => nameWorkload({...job, direction: ''})),
            textColumn('on', job => job.subject),
            ...report.phases.map(phaseColumn),
        ],
        jobs,
        12
    );
    return jobs.length;
}
