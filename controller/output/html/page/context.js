/* The sections that say what the results are of: gaps, options, facts and runs. */
/* global element, note, fold, nameSome, table, textColumn, plural, compareNames, distinct */
/* global groupBy, report, factOf */
/* exported showTroubles, showOptions, showFacts, showRuns */
'use strict';

const LEADING_FACTS = ['arch', 'os', 'kernel', 'cpu', 'filesystem', 'device_model'];

/* `key` parts its lists from those of other tables. */
function namesColumn(title, key, namesOf, separator = ', ') {
    return {
        title,
        text: row => namesOf(row).join(separator),
        draw: row => nameSome(`${key} ${namesOf(row)}`, namesOf(row), separator),
    };
}

function showTroubles(parent, view) {
    const alike = groupBy(report.troubles.filter(view.holds), row =>
        JSON.stringify([row.run, row.status, row.error])
    );
    const countOf = rows => rows.reduce((sum, row) => sum + row.trials, 0);
    const spellCount = rows => `${countOf(rows)} ${rows[0].status}`;

    parent.append(note('They count towards no average, ratio or percentile.'));
    table(
        parent,
        'troubles',
        [
            {
                title: 'trials',
                order: countOf,
                text: spellCount,
                draw: rows => element('span.bad.number', spellCount(rows)),
            },
            report.runs.length > 1 && textColumn('run', ([row]) => row.run),
            namesColumn('on', 'troubles', rows =>
                distinct(rows, row => row.machine).sort(compareNames)
            ),
            report.troubles.some(row => row.variant) &&
                namesColumn(
                    'variants',
                    'troubles',
                    rows => distinct(rows, row => row.variant),
                    '\n'
                ),
            textColumn('why', ([row]) => row.error),
        ],
        [...alike.values()]
    );
    return alike.size;
}

/* As a plan would have them: "bs={4k,8k} direct=1". A level may leave its option unset. */
function spellOptions(rows) {
    const settings = distinct(rows, row => row.options).map(own => new Map(Object.entries(own)));
    const levels = distinct(rows, row => row.levels).map(own => new Map(Object.entries(own)));
    const names = new Set(settings.concat(levels).flatMap(own => [...own.keys()]));

    return [...names]
        .map(name => {
            const source = levels.some(own => own.has(name)) ? levels : settings;
            const values = distinct(source, own => String(own.get(name) ?? 'unset'));

            return `${name}=${values.length > 1 ? `{${values}}` : values[0]}`;
        })
        .join('  ');
}

function showOptions(parent, view) {
    const inRuns = groupBy(view.results.concat(view.gaps), row => `${row.run}\n${row.job}`);
    const jobs = [...inRuns.values()]
        .map(rows => ({run: rows[0].run, job: rows[0].job, options: spellOptions(rows)}))
        .filter(job => job.options);
    const alike = groupBy(jobs, job => `${job.job}\n${job.options}`);

    parent.append(note("What each job ran with, beyond the defaults. The names are mostly fio's."));
    table(
        parent,
        'options',
        [
            textColumn('job', ([first]) => first.job),
            report.runs.length > 1 &&
                namesColumn('runs', 'options', same => same.map(job => job.run)),
            {
                ...textColumn('options', ([first]) => first.options),
                draw: ([first]) => element('code', first.options),
            },
        ],
        [...alike.values()]
    );
    return alike.size;
}

/*
 * One for each set of facts, with the names of `who` has it. A gap has only the machine's own
 * facts, so it speaks only for a subject that has no result.
 */
function findHolders(view) {
    const measured = new Set(view.results.map(result => result.subject));
    const rows = view.results.concat(view.gaps.filter(gap => !measured.has(gap.subject)));
    const targetsVary = [...groupBy(rows, row => row.subject).values()].some(
        some => distinct(some, row => row.target).length > 1
    );
    const nameOf = row => row.subject + (targetsVary && row.target ? `:${row.target}` : '');

    return [...groupBy(rows, row => row.facts)]
        .filter(([facts]) => Object.keys(facts).length)
        .map(([facts, some]) => ({facts, who: distinct(some, nameOf)}));
}

/* A row for each value of a fact. Those that lack the fact have the value ''. */
function listValues(name, holders) {
    return [...groupBy(holders, holder => factOf(holder, name))].map(([value, some]) => ({
        name,
        value,
        who: [...new Set(some.flatMap(holder => holder.who))].sort(compareNames),
    }));
}

function showFacts(parent, view) {
    const holders = findHolders(view);
    const names = holders.flatMap(holder => Object.keys(holder.facts)).sort();
    const facts = [...new Set([...LEADING_FACTS, ...names])]
        .map(name => listValues(name, holders))
        .filter(values => values.some(row => row.value !== ''));
    const shared = facts.filter(values => values.length === 1).flat();
    const differing = facts
        .filter(values => values.length > 1)
        .flat()
        .filter(row => row.value !== '');
    const columns = [textColumn('fact', row => row.name), textColumn('value', row => row.value)];

    parent.append(
        note(
            differing.length
                ? 'What differs between the machines, their targets, or the runs.'
                : 'No fact differs between the machines, their targets, or the runs.'
        )
    );
    if (differing.length)
        table(parent, 'facts', [...columns, namesColumn('on', 'facts', row => row.who)], differing);
    if (shared.length)
        fold(parent, 'shared', `${plural(shared.length, 'fact')} that all share`, inside =>
            table(inside, 'shared', columns, shared, 200)
        );
    return facts.length;
}

function showRuns(parent) {
    const spellDate = date => `${date.slice(0, 10)} ${date.slice(11, 16)} UTC`;
    const spellSettings = run =>
        [
            `${run.tool} ${run.version ?? ''}`.trim(),
            plural(run.rounds, 'round'),
            run.schedule && `schedule=${run.schedule}`,
            run.seed !== null && `seed ${run.seed}`,
            ...Object.entries(run.labels).map(pair => pair.join('=')),
        ]
            .filter(Boolean)
            .join(' · ');

    table(
        parent,
        'runs',
        [
            textColumn('run', run => run.run_id),
            {...textColumn('started', run => spellDate(run.started_at)), isFigure: true},
            textColumn('made with', spellSettings),
            textColumn('as it was typed', run => run.command),
        ],
        [...report.runs].reverse(),
        8
    );
    return report.runs.length;
}
