/* The sections that say what the results are of: gaps, facts, and how to repeat the runs. */
/* global element, note, table, paged, plural, distinct, groupBy, report, factOf */
/* exported describeRuns, showTroubles, showFacts, showRepeating */
'use strict';

const LEADING_FACTS = ['arch', 'os', 'kernel', 'cpu', 'filesystem', 'device_model'];
const MOST_NAMED = 6;

function spellDate(date) {
    return `${date.slice(0, 10)} ${date.slice(11, 16)} UTC`;
}

function spellLabels(run) {
    return Object.entries(run.labels).map(pair => pair.join('='));
}

function nameSome(names) {
    return names.length > MOST_NAMED
        ? `${names.slice(0, MOST_NAMED - 1).join(', ')} and ${names.length - MOST_NAMED + 1} more`
        : names.join(', ');
}

function describeRuns() {
    const count = wanted =>
        report.statuses.filter(wanted).reduce((sum, row) => sum + row.trials, 0);
    const dates = distinct(report.runs, run => spellDate(run.started_at)).sort();
    const labels = [...new Set(report.runs.flatMap(spellLabels))];

    return element(
        'div.chips',
        [
            dates.length > 1 ? `${dates[0]} to ${dates.pop()}` : dates[0],
            report.machines.length > 3
                ? plural(report.machines.length, 'machine')
                : report.machines.join(', '),
            ...['arch', 'kernel']
                .map(name => distinct(report.batches, batch => factOf(batch, name)))
                .map(values => values.length === 1 && values[0]),
            `${count(row => row.status === 'ok').toLocaleString('en')} of ${plural(
                count(() => true),
                'trial'
            )} ok`,
            ...distinct(report.runs, run => run.status).filter(status => status !== 'complete'),
            ...labels.slice(0, 12),
        ]
            .filter(Boolean)
            .map(words => element('span', words))
    );
}

function showTroubles(parent) {
    const machinesOf = row =>
        row.machines > 2
            ? `${row.first_machine} and ${row.machines - 1} more`
            : distinct([row.first_machine, row.last_machine], name => name).join(', ');

    parent.append(note('They count towards no average, ratio or percentile.'));
    table(parent, ['trials', 'on', 'variant', 'why'], report.troubles, row => [
        element('span.bad.number', `${row.trials} ${row.status}`),
        machinesOf(row) + (report.runs.length > 1 ? ` · run ${row.run_id}` : ''),
        row.variant === null ? 'several' : row.variant,
        row.error,
    ]);
    return report.troubles.length;
}

/* A gap has only the machine's own facts, so it speaks only for a subject that has no result. */
function showFacts(parent, view) {
    const measured = new Set(view.batches.map(batch => batch.subject));
    const rows = view.batches
        .concat(view.gaps.filter(gap => !measured.has(gap.subject)))
        .filter(row => row.facts && Object.keys(row.facts).length);
    const targetsVary = [...groupBy(rows, row => row.subject).values()].some(
        some => distinct(some, row => row.target).length > 1
    );
    const names = [
        ...new Set([
            ...LEADING_FACTS,
            ...distinct(rows, row => row.facts)
                .flatMap(Object.keys)
                .sort(),
        ]),
    ];
    const facts = names
        .map(name => [
            name,
            groupBy(
                rows.filter(row => factOf(row, name)),
                row => factOf(row, name)
            ),
        ])
        .filter(([, values]) => values.size);
    const whoOf = some =>
        distinct(some, row => row.subject + (targetsVary && row.target ? `:${row.target}` : ''));
    const isShared = ([, values]) =>
        values.size === 1 &&
        distinct([...values.values()][0], row => row.subject).length ===
            distinct(rows, row => row.subject).length;
    const [shared, differing] = [facts.filter(isShared), facts.filter(fact => !isShared(fact))];
    const folded = element(
        'details',
        element('summary', `${plural(shared.length, 'fact')} that all share`)
    );

    parent.append(
        note(
            differing.length
                ? 'What differs between the machines, their targets, or the runs.'
                : 'No fact differs.'
        )
    );
    if (differing.length) {
        table(
            parent,
            ['fact', 'values'],
            differing,
            ([name, values]) => [
                name,
                [
                    [...values]
                        .slice(0, 12)
                        .map(([value, some]) =>
                            element(
                                'div',
                                value,
                                ' ',
                                element('small', `on ${nameSome(whoOf(some))}`)
                            )
                        ),
                    values.size > 12 && element('small', `and ${values.size - 12} other values`),
                ],
            ],
            40
        );
    }
    table(folded, ['fact', 'value'], shared, ([name, values]) => [name, [...values.keys()]], 200);
    parent.append(
        element(
            'p.note',
            shared
                .filter(([name]) => LEADING_FACTS.includes(name))
                .map(([name, values]) => `${name}: ${[...values.keys()]}`)
                .join(' · ')
        ),
        folded
    );
    return facts.length;
}

function describeRepeat(run) {
    const about = [
        spellDate(run.started_at),
        `${run.tool} ${run.version}`,
        plural(run.rounds, 'round'),
        run.schedule && `schedule=${run.schedule}`,
        run.seed !== null && `seed ${run.seed}`,
        ...spellLabels(run),
    ];
    const again = `\niolab rerun ${run.run_id}    # the same order too, from its own database`;

    return [
        element('h3', `Run ${run.run_id}`),
        note(about.filter(Boolean).join(' · ')),
        element('pre', run.command, run.tool === 'iolab' && again),
    ];
}

function showRepeating(parent) {
    const list = parent.appendChild(element('div'));
    const latestFirst = [...report.runs].reverse();

    paged(parent, latestFirst, 4, page => list.append(...page.flatMap(describeRepeat)));
    for (const [text, runs] of groupBy(latestFirst, run => run.plan_text)) {
        const which = nameSome(runs.map(run => run.run_id).reverse());

        if (text) parent.append(element('h3', `The plan of run ${which}`), element('pre', text));
    }
    return report.runs.length;
}
