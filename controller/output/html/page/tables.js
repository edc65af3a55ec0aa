/* The sections that are tables of results: side by side, and phases. */
/* global element, note, table, format, plural, capital, typicalOf, extent, distinct, groupBy */
/* global report, nameWorkload, factOf */
/* exported showSideBySide, showPhases */
'use strict';

const COLUMN_WIDTH = 100; /* pixels */

function figureCell(view, value, most, aside) {
    const bar = element('div.bar');

    bar.style.width = `${most ? (100 * value) / most : 0}%`;
    return (
        value !== null &&
        element(
            'div.figure',
            element('b', format(view.metric.quantity, value)),
            ' ',
            element('small', aside),
            bar
        )
    );
}

/* The longer list runs down the page. If both are long, it takes several tables. */
function crossTable(parent, workloads, others, headingOf, cellOf) {
    const isTurned = others.length > Math.max(workloads.length, 4);
    const [rows, columns] = isTurned ? [others, workloads] : [workloads, others];
    const heading = (name, isOther) => (isOther ? headingOf(name) : name);
    const longestWord = extent(
        columns
            .join(' ')
            .split(' ')
            .map(word => word.length)
    )[1];
    const room = Math.max(
        Math.floor((parent.clientWidth - 130) / Math.max(COLUMN_WIDTH, 8 * longestWord + 16)),
        1
    );
    const each = Math.ceil(columns.length / Math.ceil(columns.length / room));

    for (let first = 0; first < columns.length; first += each) {
        const some = columns.slice(first, first + each);

        table(parent, ['', ...some.map(name => heading(name, !isTurned))], rows, row => [
            heading(row, isTurned),
            ...some.map(column => (isTurned ? cellOf(column, row) : cellOf(row, column))),
        ]);
    }
}

/* For each workload, what a full bar stands for: the most of any, unless they are far apart. */
function barScales(view) {
    const typical = batches => batches.map(view.typical).filter(value => value !== null);
    const [least, most] = extent(typical(view.batches));

    return new Map(
        [...groupBy(view.batches, batch => batch.workload)].map(([workload, batches]) => [
            workload,
            most > 40 * least ? extent(typical(batches))[1] : most,
        ])
    );
}

function showArchitectures(parent, view, scales) {
    const arches = groupBy(
        view.batches.filter(batch => factOf(batch, 'arch')),
        batch => factOf(batch, 'arch')
    );
    const machinesOf = batches => groupBy(batches, batch => batch.machine);

    if (arches.size < 2 || arches.size === machinesOf(view.batches).size) return;
    parent.append(element('h3', 'Architectures: typical of their machines'));
    crossTable(
        parent,
        [...scales.keys()],
        [...arches.keys()],
        arch => arch,
        (workload, arch) => {
            const machines = [
                ...machinesOf(
                    arches.get(arch).filter(batch => batch.workload === workload)
                ).values(),
            ];

            return figureCell(
                view,
                typicalOf(machines.map(batches => typicalOf(batches.map(view.typical)))),
                scales.get(workload),
                plural(machines.length, 'machine')
            );
        }
    );
    parent.append(element('h3', 'Machines'));
}

/* A trial with no result has no direction, so it belongs beside each workload of its job. */
function placeGaps(view) {
    const caseOf = row => JSON.stringify([row.job, row.variant, row.case_key]);
    const cases = groupBy(view.batches, caseOf);

    return view.gaps.flatMap(gap =>
        distinct(cases.get(caseOf(gap)) || [gap], row => row.workload).map(workload => ({
            ...gap,
            workload,
        }))
    );
}

function showSideBySide(parent, view) {
    const rows = view.batches.concat(placeGaps(view));
    const subjects = groupBy(rows, row => row.subject);
    const cells = groupBy(rows, row => JSON.stringify([row.workload, row.subject]));
    const scales = barScales(view);
    const details = [
        row => factOf(row, 'arch'),
        row => factOf(row, 'kernel'),
        row => (/^(arch|kernel)=/.test(row.level) ? '' : row.level),
    ].filter(detailOf => distinct(rows, detailOf).filter(Boolean).length > 1);
    const headingOf = subject => [
        subject,
        details.map(detailOf => element('small', detailOf(subjects.get(subject)[0]))),
    ];
    const counts = distinct(view.batches, batch => batch.trials.length);

    parent.append(
        note(
            `${capital(view.metric.words)}: typical (the trimmed geometric mean) of `,
            counts.length === 1 ? plural(counts[0], 'trial') : 'n trials',
            `. ${view.metric.moreIsBetter ? 'More' : 'Less'} is better.`
        )
    );
    showArchitectures(parent, view, scales);
    crossTable(
        parent,
        distinct(rows, row => row.workload),
        [...subjects.keys()],
        headingOf,
        (workload, subject) => {
            const found = cells.get(JSON.stringify([workload, subject])) || [];
            const isSplit = found.filter(row => !row.status).length > 1;

            return found.map(row =>
                row.status
                    ? element('div.bad', `${row.count} ${row.status}`)
                    : figureCell(view, view.typical(row), scales.get(workload), [
                          counts.length > 1 && `n=${row.trials.length}`,
                          isSplit && ` ${row.target} ${factOf(row, 'kernel')}`,
                      ])
            );
        }
    );
    return rows.length;
}

function showPhases(parent, view) {
    const jobs = [
        ...groupBy(
            view.batches.filter(batch => Object.keys(batch.phases).length),
            batch => JSON.stringify([batch.job, batch.variant, batch.subject, batch.trials[0]])
        ).values(),
    ].map(([first]) => first);
    const phases = report.phases.filter(phase => jobs.some(job => phase in job.phases));

    parent.append(note('The typical time of each part of a trial.'));
    table(
        parent,
        ['', 'on', ...phases],
        jobs,
        job => [
            nameWorkload({...job, direction: ''}),
            element('span.number', job.subject),
            ...phases.map(
                phase =>
                    phase in job.phases && element('span.number', format('time', job.phases[phase]))
            ),
        ],
        12
    );
    return jobs.length;
}
