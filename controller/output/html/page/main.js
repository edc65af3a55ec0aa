/* Puts the sections on the page, and draws them again when the view or the theme changes. */
/* global element, chooser, capital, report, makeView, readTheme, clearCharts, describeRuns */
/* global showSideBySide, showRatios, showTrials, showCurves, showLatency, showTimelines */
/* global showPhases, showHistories, showTroubles, showFacts, showRepeating, showCauses */
'use strict';

/* Each function fills its section, and returns how much it had to show. */
const SECTIONS = [
    ['causes', 'Where the time went', showCauses],
    ['side-by-side', 'Side by side', showSideBySide],
    ['ratios', 'Ratios', showRatios],
    ['trials', 'Every trial', showTrials],
    ['curves', 'Sweeps', showCurves],
    ['latency', 'Latency', showLatency],
    ['time', 'Over time', showTimelines],
    ['phases', 'Phases', showPhases],
    ['history', 'History', showHistories],
    ['troubles', 'Trials with no result', showTroubles],
    ['facts', 'Facts', showFacts],
    ['repeat', 'To repeat it', showRepeating],
];

const chosen = {metric: 0, machine: null};
const contents = element('nav');
const sections = element('div');

function render(changes) {
    const view = makeView(Object.assign(chosen, changes).metric, chosen.machine);
    const place = window.scrollY;

    readTheme();
    clearCharts(sections);
    contents.replaceChildren();
    for (const [id, title, show] of SECTIONS) {
        const section = sections.appendChild(
            Object.assign(element('section', element('h2', title)), {id})
        );

        if (show(section, view)) {
            contents.append(Object.assign(element('a', title), {href: `#${id}`}));
        } else {
            clearCharts(section);
            section.remove();
        }
    }
    window.scrollTo(0, place);
}

/* A canvas keeps its colours and its size in print, so it is drawn anew for paper. */
function setOnPaper(isOnPaper) {
    document.documentElement.classList.toggle('on-paper', isOnPaper);
    render();
}

document.querySelector('header').append(describeRuns());
if (report.warnings.length)
    document.getElementById('findings').append(
        element(
            'ul.warnings',
            report.warnings.map(words => element('li', `Warning: ${words}.`))
        )
    );
document.querySelector('main').append(
    contents,
    element(
        'div.controls',
        report.metrics.length > 1 &&
            chooser(
                'Metric',
                report.metrics.map(metric => capital(metric.words)),
                0,
                metric => render({metric})
            ),
        report.machines.length > 1 &&
            chooser('Machine', ['All', ...report.machines], 0, at =>
                render({machine: at ? report.machines[at - 1] : null})
            )
    ),
    sections,
    element('footer', `Made by iolab ${report.version}, with Chart.js.`)
);
render();
window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => render());
window.addEventListener('beforeprint', () => setOnPaper(true));
window.addEventListener('afterprint', () => setOnPaper(false));
