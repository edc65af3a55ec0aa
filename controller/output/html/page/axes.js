/* Chart.js scales, with ticks that are round in the unit that they are written in. */
/* global UNITS, format, unitAt, extent */
/* exported fixedAxis, valueAxis, timeAxis */
'use strict';

/* `ticks` are pairs of a value and its words. */
function fixedAxis(min, max, ticks, isLog = false) {
    const words = new Map(ticks);

    return {
        type: isLog ? 'logarithmic' : 'linear',
        min,
        max,
        grid: {drawBorder: false},
        ticks: {
            callback: value => words.get(value),
            maxRotation: 0,
            autoSkipPadding: 10,
            major: {enabled: false},
        },
        afterBuildTicks: scale => {
            scale.ticks = ticks.map(([value]) => ({value}));
        },
    };
}

/* One of about five in a span. */
function roundStep(span) {
    const power = 10 ** Math.floor(Math.log10(span / 5));

    return [1, 2, 5, 10].find(factor => factor * power >= (span / 5) * 0.8) * power;
}

function multiplesOf(step, from, to) {
    const first = Math.ceil(from / step - 1e-6);

    return Array.from(
        {length: Math.floor(to / step + 1e-6) - first + 1},
        (_, place) => (first + place) * step
    );
}

function linearAxis(quantity, least, most) {
    if (least === most) return fixedAxis(0, 1, [[0, '0']]);
    const [size, name] = unitAt(quantity, (most - least) * 1.2);
    const step = roundStep((most - least) / size) * size;
    const [min, max] = [Math.floor(least / step) * step, Math.ceil((most * 1.02) / step) * step];
    const spell = value => (value ? `${Number((value / size).toPrecision(3))} ${name}` : '0');

    return fixedAxis(
        min,
        max,
        multiplesOf(step, min, max).map(value => [value, spell(value)])
    );
}

function logAxis(quantity, least, most) {
    const factors = most / least > 300 ? [1] : most / least > 30 ? [1, 3] : [1, 2, 5];
    const marks = UNITS[quantity].flatMap(([size], place, all) =>
        (place === all.length - 1 ? [1, 10, 100, 1e3, 1e4, 1e5] : [1, 10, 100]).flatMap(power =>
            factors.map(factor => size * power * factor)
        )
    );
    const min = marks.filter(mark => mark <= least).pop() || least / 1.5;
    const max = marks.find(mark => mark > most) || most * 1.5;

    return fixedAxis(
        min,
        max,
        marks
            .filter(mark => mark >= min && mark <= max)
            .map(mark => [mark, format(quantity, mark, true)]),
        true
    );
}

/* From zero, unless `scale` is 'log', or is 'auto' and the values are far apart. */
function valueAxis(quantity, values, scale = 'auto') {
    const [least, most] = extent(values);

    if (least > 0 && most > 0 && (scale === 'log' || (scale === 'auto' && most > 40 * least)))
        return logAxis(quantity, least, most);
    return linearAxis(quantity, Math.min(least, 0), Math.max(most, 0));
}

/* In seconds. */
function timeAxis(from, to) {
    return fixedAxis(
        from,
        to,
        multiplesOf(roundStep(to - from), from, to).map(time => [
            Math.min(Math.max(time, from), to),
            `${Number(time.toFixed(6))} s`,
        ])
    );
}
