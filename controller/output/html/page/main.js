/* Puts the sections on the page, and draws them again when the view or the theme changes. */
/* global element, note, chooser, copyButton, capital, report, makeView, readTheme, clearCharts */
/* global drawAnswerIntervals, showSideBySide, showRatios, showTrials, showCurves, showLatency */
/* global showTimelines, showPhases, showHistories, showTroubles, showOptions, showFacts */
/* global showRuns, showCauses */
'use strict';

/* Each function fills its section, and returns how much it had to show. */
const SECTIONS = [
    report.leadsWithStalls && ['time', 'Over time', showTimelines],
    ['side-by-side', 'Side by side', showSideBySide],
    ['ratios', 'Ratios', showRatios],
    ['causes', 'Where the time went', showCauses],
    ['trials', 'Every trial', showTrials],
    ['curves', 'Sweeps', showCurves],
    ['latency', 'Latency', showLatency],
    !report.leadsWithStalls && ['time', 'Over time', showTimelines],
    ['phases', 'Phases', showPhases],
    ['history', 'History', showHistories],
    ['troubles', 'Trials with no result', showTroubles],
    ['options', 'Options', showOptions],
    ['facts', 'Facts', showFacts],
    ['runs', 'Runs', showRuns],
]
    .filter(Boolean)
    .map(([id, title, show]) => ({
        title,
        show,
        section: Object.assign(element('section'), {id}),
        link: Object.assign(element('a', title), {href: `#${id}`}),
    }));

const repeat = document.getElementById('repeat');
const controls = element('div.controls');

/* The browser's history keeps the choices, so that they outlast a reload or a visit elsewhere. */
const chosen = {
    metric:
        report.metrics.find(metric => metric.words === history.state?.metric) ||
        report.metrics.find(metric => metric.column === report.leadingColumn) ||
        report.metrics[0],
    machine: report.machines.find(machine => machine === history.state?.machine) ?? null,
};

function rememberChoices() {
    history.replaceState({metric: chosen.metric.words, machine: chosen.machine}, '');
}

/* Returns a function that brings the section which is being read back to where it is now. */
function markPlace() {
    const edge = controls.getBoundingClientRect().bottom + 24;
    const section = [...document.querySelectorAll('section')].find(
        one => one.getBoundingClientRect().bottom > Math.min(edge, window.innerHeight)
    );
    const top = section?.getBoundingClientRect().top;

    return () => {
        if (!section) return;
        const now = section.getBoundingClientRect();

        window.scrollBy(0, now.top - Math.max(top, Math.min(edge + 160 - now.height, edge)));
    };
}

/* A section that has had something to show stays, so that nothing vanishes under the reader. */
function drawSection(part, view) {
    const {section, title} = part;

    section.hidden = false;
    clearCharts(section);
    section.append(element('h2', title));
    if (part.show(section, view)) {
        part.wasShown = true;
    } else {
        clearCharts(section);
        section.append(element('h2', title), note('There is nothing here for this choice.'));
    }
    section.hidden = part.link.hidden = !part.wasShown;
}

function render() {
    const view = makeView(chosen.metric, chosen.machine);

    readTheme();
    for (const part of SECTIONS) drawSection(part, view);
}

function renderInPlace() {
    const returnToPlace = markPlace();

    render();
    returnToPlace();
}

function choose(changes) {
    Object.assign(chosen, changes);
    renderInPlace();
    rememberChoices();
}

/* A canvas keeps its colours and its size in print, so it is drawn anew for paper. */
function setOnPaper(isOnPaper) {
    document.documentElement.classList.toggle('on-paper', isOnPaper);
    render();
}

function addChoosers() {
    if (report.metrics.length > 1)
        controls.append(
            chooser(
                'Metric',
                report.metrics.map(metric => capital(metric.words)),
                report.metrics.indexOf(chosen.metric),
                place => choose({metric: report.metrics[place]})
            )
        );
    if (report.machines.length > 1)
        controls.append(
            chooser(
                'Machine',
                ['All', ...report.machines],
                report.machines.indexOf(chosen.machine) + 1,
                place => choose({machine: report.machines[place - 1] ?? null})
            )
        );
}

drawAnswerIntervals();
addChoosers();
for (const command of repeat.querySelectorAll('pre'))
    command.after(
        element(
            'div.tools',
            copyButton('Copy', () => `${command.textContent}\n`)
        )
    );
repeat.before(
    element(
        'nav',
        SECTIONS.map(part => part.link),
        Object.assign(element('a', 'To repeat it'), {href: '#repeat'})
    ),
    controls,
    ...SECTIONS.map(part => part.section)
);
render();
window.addEventListener('hashchange', rememberChoices);
window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change', renderInPlace);
window.addEventListener('beforeprint', () => setOnPaper(true));
window.addEventListener('afterprint', () => setOnPaper(false));
