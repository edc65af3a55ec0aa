/* What all charts share: the theme, legends, and the two kinds that the sections draw. */
/* global Chart, element */
/* exported theme, readTheme, seriesStyle, legend, lineChart, rowChart, shade, clearCharts */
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
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];
const LABEL_HEIGHT = 22;
const AXIS_HEIGHT = 34;

const theme = {};

function readTheme() {
    const style = getComputedStyle(document.documentElement);
    const full = colour => colour.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');

    for (const name of ['paper', 'ink', 'faint', 'rule', 'accent', 'bad', 'series'])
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

/* The parent must be in the page already, so that the chart gets its width. */
function draw(parent, {title, height, datasets, scales, describe, plugins}) {
    const canvas = element('canvas');
    const plot = element('div.plot', canvas);

    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', title);
    plot.style.height = `${height}px`;
    parent.append(plot);
    return new Chart(canvas, {
        type: 'scatter',
        data: {datasets},
        plugins,
        options: {
            scales,
            interaction: {mode: 'nearest', intersect: false},
            plugins: {tooltip: {callbacks: {label: ({dataset, raw}) => describe(raw, dataset)}}},
        },
    });
}

/* A figure of lines. `describe` gives a point's tooltip. */
function lineChart(parent, chart) {
    const figure = element(
        'figure',
        chart.caption && element('figcaption', chart.caption),
        chart.above
    );

    parent.append(figure);
    draw(figure, {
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
            for (const [from, to] of spans) {
                const left = scales.x.getPixelForValue(from);

                ctx.fillStyle = from === to ? lineColour : colour;
                ctx.fillRect(
                    left,
                    chartArea.top,
                    Math.max(scales.x.getPixelForValue(to) - left, 1.5),
                    chartArea.height
                );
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

function writeRows({ctx, chartArea: {left, right}, scales}, rows) {
    const write = (words, x, y, align, colour) => {
        const width = ctx.measureText(words).width;

        ctx.fillStyle = theme.paper;
        ctx.fillRect(align === 'left' ? x - 1 : x - width - 3, y - 8, width + 4, 16);
        Object.assign(ctx, {textAlign: align, fillStyle: colour}).fillText(words, x, y);
        return width;
    };

    ctx.save();
    Object.assign(ctx, {font: `12px ${Chart.defaults.font.family}`, textBaseline: 'middle'});
    rows.forEach((row, place) => {
        const top = scales.y.getPixelForValue(place);
        const taken = row.aside
            ? write(row.aside, right, top + 12, 'right', row.colour || theme.faint) + 12
            : 0;

        write(fitted(ctx, row.label, right - left - taken), left, top + 12, 'left', theme.ink);
        ctx.fillStyle = theme.rule;
        ctx.fillRect(left, Math.round(top), right - left, 1);
    });
    ctx.restore();
}

/*
 * Marks along x, in rows that each have a label above them, which suits long labels and narrow
 * screens alike. `datasetsOf` is given a function from a row and a lane within it to y.
 */
function rowChart(parent, chart) {
    const laneHeight = chart.lanes > 4 ? 10 : 14;
    const rowHeight = LABEL_HEIGHT + chart.lanes * laneHeight + 4;
    const figure = element('figure');

    parent.append(figure);
    draw(figure, {
        ...chart,
        height: chart.rows.length * rowHeight + AXIS_HEIGHT,
        datasets: chart.datasetsOf(
            (row, lane) => row + (LABEL_HEIGHT + (lane + 0.5) * laneHeight) / rowHeight
        ),
        scales: {x: chart.x, y: {display: false, reverse: true, min: 0, max: chart.rows.length}},
        plugins: [
            ...(chart.plugins || []),
            {id: 'rows', afterDatasetsDraw: drawn => writeRows(drawn, chart.rows)},
        ],
    });
}

function clearCharts(parent) {
    for (const canvas of parent.querySelectorAll('.plot canvas')) Chart.getChart(canvas).destroy();
    parent.replaceChildren();
}
