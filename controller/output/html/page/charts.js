/* What all charts share: the theme, legends, the keyboard, and the two kinds that are drawn. */
/* global Chart, element, distinct */
/* exported theme, readTheme, seriesStyle, legend, groupLegend, drawChart, lineChart, rowChart */
/* exported shade, clearCharts */
'use strict';

/* No series is told by its colour alone. */
const SHAPES = [
    'circle',
    'triangle',
    'rect',
    'rectRot',
    'crossRot',
    'star',
    'cross',
    'rectRounded',
];
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [12, 5]];
const LABEL_HEIGHT = 22;
const AXIS_HEIGHT = 34;

const theme = {};

function readTheme() {
    const style = getComputedStyle(document.documentElement);
    const full = colour => colour.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');

    for (const name of ['paper', 'ink', 'faint', 'rule', 'bad', 'series'])
        theme[name] = full(style.getPropertyValue(`--${name}`).trim());
    theme.series = theme.series.split(/\s+/);
    Object.assign(Chart.defaults, {
        color: theme.faint,
        borderColor: theme.rule,
        animation: false,
        maintainAspectRatio: false,
    });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.devicePixelRatio = Math.max(window.devicePixelRatio, 2);
    Chart.defaults.scale.grid.color = theme.rule;
    Chart.defaults.plugins.legend.display = false;
}

/* The lists have lengths that bring no colour round again with the same shape or dashes. */
function seriesStyle(place) {
    const colour = theme.series[place % theme.series.length];

    return {
        borderColor: colour,
        backgroundColor: colour,
        pointStyle: SHAPES[place % SHAPES.length],
        borderDash: DASHES[place % DASHES.length],
        borderWidth: 1.6,
        pointRadius: 3.2,
    };
}

/* `entries` are pairs of words and a style. */
function legend(entries, withLines) {
    return element(
        'div.legend',
        entries
            .filter(([words]) => words)
            .map(([words, style]) => {
                const swatch = Object.assign(element('canvas'), {width: 52, height: 28});
                const pen = swatch.getContext('2d');

                pen.scale(2, 2);
                Object.assign(pen, {
                    strokeStyle: style.borderColor,
                    fillStyle: style.backgroundColor,
                    lineWidth: 1.6,
                });
                if (style.pointRadius)
                    Chart.helpers.drawPoint(
                        pen,
                        {pointStyle: style.pointStyle, radius: 4, borderWidth: 1},
                        13,
                        7
                    );
                if (withLines) {
                    pen.setLineDash(style.borderDash);
                    pen.stroke(new Path2D('M0 7H26'));
                }
                return element('span', swatch, words);
            })
    );
}

/* Of the groups that these results are in. */
function groupLegend(view, results, withLines) {
    const present = new Set(distinct(results, view.groupOf));

    return legend(
        view.groups
            .map((name, place) => [name, seriesStyle(place)])
            .filter(([name]) => present.has(name)),
        withLines
    );
}

/* The parent must be in the page already, so that the chart gets its width. */
function drawChart(parent, {title, height, datasets, plugins}, options) {
    const canvas = element('canvas');
    const plot = element('div.plot', canvas);

    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', title);
    plot.style.height = `${height}px`;
    parent.append(plot);
    return new Chart(canvas, {type: 'scatter', data: {datasets}, plugins, options});
}

/* Left and right go along a series, and up and down to another. Screen readers hear each point. */
function followKeys(chart, describe) {
    const moves = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]};
    const sets = chart.data.datasets;
    const spoken = element('span.spoken');
    const within = (place, list) => Math.min(Math.max(place, 0), list.length - 1);
    const point = active => {
        chart.tooltip.setActiveElements(active, {x: 0, y: 0});
        chart.render();
    };
    let [datasetIndex, index] = [0, 0];
    const move = (across, along) => {
        datasetIndex = within(datasetIndex + across, sets);
        const set = sets[datasetIndex];

        index = within(index + along, set.data);
        spoken.textContent = [describe(set.data[index], set)].flat().join(', ');
        point([{datasetIndex, index}]);
    };

    spoken.setAttribute('aria-live', 'polite');
    chart.canvas.after(spoken);
    Object.assign(chart.canvas, {
        tabIndex: 0,
        onfocus: () => chart.canvas.matches(':focus-visible') && move(0, 0),
        onblur: () => point([]),
        onkeydown: event => {
            if (!moves[event.key] || event.altKey) return;
            event.preventDefault();
            move(...moves[event.key]);
        },
    });
}

/* `describe` gives the words for a point, which the pointer and the keyboard both reach. */
function drawPoints(parent, chart) {
    const datasets = chart.datasets.filter(set => set.data.length);
    const label = ({dataset, raw}) => chart.describe(raw, dataset);
    const options = {
        scales: chart.scales,
        interaction: {mode: 'nearest', intersect: false},
        plugins: {tooltip: {callbacks: {label}}},
    };

    if (datasets.length)
        followKeys(drawChart(parent, {...chart, datasets}, options), chart.describe);
}

function lineChart(parent, chart) {
    const figure = parent.appendChild(element('figure', element('figcaption', chart.caption)));

    drawPoints(figure, {
        height: 250,
        ...chart,
        datasets: chart.datasets.map(set => ({showLine: true, clip: 8, ...set})),
    });
    return figure;
}

/* A plugin that fills spans of x, each [from, to], behind the data. */
function shade(spans, colour, lineColour = colour) {
    return {
        id: 'shade',
        spans,
        beforeDatasetsDraw({ctx, chartArea, scales}) {
            const {min, max} = scales.x;

            for (const [from, to] of spans.filter(span => span[1] >= min && span[0] <= max)) {
                const left = scales.x.getPixelForValue(Math.max(from, min));
                const width = scales.x.getPixelForValue(Math.min(to, max)) - left;

                ctx.fillStyle = from === to ? lineColour : colour;
                ctx.fillRect(left, chartArea.top, Math.max(width, 1.5), chartArea.height);
            }
        },
    };
}

/* The end of a label is what tells it from its neighbours, so the middle goes. */
function fitted(pen, words, width) {
    let text = words;

    for (let kept = words.length; pen.measureText(text).width > width && kept > 4; kept--)
        text = `${words.slice(0, kept / 3)}…${words.slice((-kept * 2) / 3)}`;
    return text;
}

function writeRows({ctx, chartArea: {left, right}, scales}, rows, tops) {
    ctx.save();
    Object.assign(ctx, {font: `12px ${Chart.defaults.font.family}`, textBaseline: 'middle'});
    rows.forEach((row, place) => {
        const top = scales.y.getPixelForValue(tops[place]);
        const words = fitted(ctx, row.label, right - left);

        ctx.fillStyle = theme.paper;
        ctx.fillRect(left - 1, top + 4, ctx.measureText(words).width + 4, 16);
        ctx.fillStyle = theme.ink;
        ctx.fillText(words, left, top + 12);
        ctx.fillStyle = theme.rule;
        ctx.fillRect(left, Math.round(top), right - left, 1);
    });
    ctx.restore();
}

/*
 * Marks along x, in rows that each have a `label` above their `lanes`, which suits long labels and
 * narrow screens alike. `datasetsOf` is given a function from a row and a lane within it to y.
 */
function rowChart(parent, chart) {
    const laneHeight = chart.rows.some(row => row.lanes > 4) ? 11 : 16;
    const tops = [0];

    for (const row of chart.rows)
        tops.push(tops[tops.length - 1] + LABEL_HEIGHT + row.lanes * laneHeight + 4);
    const height = tops.pop();

    drawPoints(parent.appendChild(element('figure')), {
        ...chart,
        height: height + AXIS_HEIGHT,
        datasets: chart.datasetsOf(
            (row, lane) => tops[row] + LABEL_HEIGHT + (lane + 0.5) * laneHeight
        ),
        scales: {x: chart.x, y: {display: false, reverse: true, min: 0, max: height}},
        plugins: [{id: 'rows', afterDatasetsDraw: drawn => writeRows(drawn, chart.rows, tops)}],
    });
}

function clearCharts(parent) {
    for (const canvas of parent.querySelectorAll('.plot canvas')) Chart.getChart(canvas).destroy();
    parent.replaceChildren();
}
