/* The section on time within trials: a chosen trial's timeline, and the stalls of them all. */
/* global kept, element, note, button, chooser, table, textColumn, figureColumn, plural */
/* global distinct, report, nameWorkload, clearCharts, drawTimeline */
/* exported showTimelines */
'use strict';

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

function stallTimeColumns() {
    return [
        figureColumn('start', 'time', stall => stall.start_ns),
        figureColumn('length', 'time', stall => stall.duration_ns),
    ];
}

function showStacks(parent, trial) {
    const seen = trial.stalls.filter(stall => stall.stack);
    const stackOf = stall => stall.stack.split(';').reverse().join(' < ');

    if (!seen.length) return;
    table(
        parent.appendChild(element('div.stalls')),
        'stacks',
        [
            ...stallTimeColumns(),
            textColumn('its thread was', stall => stall.state),
            {
                ...textColumn('in the kernel, from the innermost function', stackOf),
                draw: stall => element('code', stackOf(stall)),
            },
        ],
        seen,
        4
    );
}

/* `revealerOf` gives a function that shows a stall in its timeline, if the file has that. */
function showStalls(parent, stalls, revealerOf) {
    parent.append(
        element(
            'h3',
            report.stallCount > report.stalls.length
                ? `The longest ${report.stalls.length} of ${plural(report.stallCount, 'stall')}`
                : 'Stalls, the longest first'
        )
    );
    table(
        parent.appendChild(Object.assign(element('div'), {id: 'stall-list'})),
        'stalls',
        [
            textColumn(
                'on',
                row => row.machine + (report.runs.length > 1 ? ` · run ${row.run_id}` : '')
            ),
            textColumn('workload', nameWorkload),
            textColumn('round', stall => stall.round),
            ...stallTimeColumns(),
            textColumn('likely cause', stall => stall.cause),
            stalls.some(stall => stall.doing) && textColumn('its thread was', stall => stall.doing),
            stalls.some(stall => stall.period_ns) &&
                figureColumn('recurs every', 'time', stall => stall.period_ns),
            {title: '', draw: stall => revealerOf(stall) && button('Show', revealerOf(stall))},
        ],
        stalls,
        8
    );
}

/* Returns a function that shows the trial at a place, and gives back what drawTimeline does. */
function offerTrials(parent, trials) {
    const charts = element('div');
    const offer = chooser('Trial', trials.map(nameTrial), 0, choose);

    function choose(place) {
        const figure = element('figure', element('figcaption', nameTrial(trials[place])));

        kept.set('trial', trials[place]);
        offer.lastChild.selectedIndex = place;
        clearCharts(charts);
        const zoomToStall = drawTimeline(charts.appendChild(figure), trials[place]);

        showStacks(charts, trials[place]);
        return zoomToStall;
    }

    parent.append(trials.length > 1 ? element('div.controls', offer) : '', charts);
    choose(Math.max(trials.indexOf(kept.get('trial')), 0));
    return choose;
}

function showTimelines(parent, view) {
    const trials = report.timelines.filter(trial => view.holds(trial) && trial.series.length);
    const stalls = report.stalls.filter(view.holds);

    parent.append(
        note(
            'Throughput within one trial, with any stalls shaded. ',
            "Beneath it are the whole machine's writeback counters.",
            report.timelines.length < report.sampledTrials &&
                ` This file holds ${report.timelines.length} of ${report.sampledTrials} trials, ` +
                    'beginning with those that failed or stalled.'
        )
    );
    const choose = trials.length && offerTrials(parent, trials);
    const revealerOf = stall => {
        const place = trials.findIndex(trial => trial.trial_id === stall.trial_id);

        return place >= 0 && (() => choose(place)(stall));
    };

    if (stalls.length) showStalls(parent, stalls, revealerOf);
    return trials.length + stalls.length;
}
