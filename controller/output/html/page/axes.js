/* Chart.js scales, with ticks that are round in the unit that they are written in. */
/* global UNITS, format, unitAt, extent */
/* exported fixedAxis, valueAxis, ratioAxis */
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

function linearAxis(quantity, most, isExact) {
    if (!most) return fixedAxis(0, 1, [[0, '0']]);
    const [size, name] = unitAt(quantity, most * 1.2);
    const rough = most / size / 5;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(factor => factor * power >= rough * 0.8) * power * size;
    const max = isExact ? most : Math.ceil((most * 1.02) / step) * step;
    const ticks = [[0, '0']];

    for (let value = step; value <= max * 1.0001; value += step)
        ticks.push([Math.min(value, max), `${Number((value / size).toPrecision(3))} ${name}`]);
    return fixedAxis(0, max, ticks);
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

/*
 * From zero, unless `scale` is 'log', or is 'auto' and the values are far apart. An 'exact' one
 * ends at the greatest.
 */
function valueAxis(quantity, values, scale = 'auto') {
    const [least, most] = extent(values);

    if (least > 0 && most > 0 && (scale === 'log' || (scale === 'auto' && most > 40 * least)))
        return logAxis(quantity, least, most);
    return linearAxis(quantity, Math.max(most, 0), scale === 'exact');
}

/* Logarithmic, so that half and double are equally far from 1. */
function ratioAxis(reach) {
    const steps =
        reach > 30
            ? [10, 100, 1e3, 1e4]
            : reach > 5
              ? [2, 5, 10, 20]
              : reach > 2
                ? [1.5, 2, 3, 4]
                : [];
    const marks = steps.length
        ? steps.flatMap(step => [step, 1 / step])
        : reach > 1.3
          ? [0.5, 0.6, 0.8, 1.25, 1.5, 2]
          : [0.8, 0.9, 1.1, 1.2];

    return fixedAxis(
        1 / reach,
        reach,
        marks
            .concat(1)
            .filter(mark => mark <= reach && mark >= 1 / reach)
            .sort((a, b) => a - b)
            .map(mark => [mark, `${Number(mark.toPrecision(mark < 1 ? 2 : 3))}×`]),
        true
    );
}
