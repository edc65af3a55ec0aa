/* Numbers for people, to three figures as the command line writes them; and lists of them. */
/* exported UNITS, format, unitAt, formatRatio, plural, capital */
/* exported compareNames, distinct, groupBy, extent, thinned */
'use strict';

const UNITS = {
    rate: [
        [1, 'B/s'],
        [2 ** 10, 'KiB/s'],
        [2 ** 20, 'MiB/s'],
        [2 ** 30, 'GiB/s'],
        [2 ** 40, 'TiB/s'],
    ],
    bytes: [
        [1, 'B'],
        [2 ** 10, 'KiB'],
        [2 ** 20, 'MiB'],
        [2 ** 30, 'GiB'],
        [2 ** 40, 'TiB'],
    ],
    count: [
        [1, ''],
        [1e3, 'k'],
        [1e6, 'M'],
        [1e9, 'G'],
    ],
    time: [
        [1, 'ns'],
        [1e3, 'µs'],
        [1e6, 'ms'],
        [1e9, 's'],
    ],
};

function unitAt(quantity, value) {
    return UNITS[quantity].filter(([size], place) => !place || value >= size * 0.9995).pop();
}

/* A round figure, as on an axis, has no trailing zeros. */
function format(quantity, value, isRound = false) {
    const [size, name] = unitAt(quantity, Math.abs(value));
    const scaled = value / size;
    const digits = Math.abs(scaled) >= 99.95 ? scaled.toFixed(0) : scaled.toPrecision(3);

    return value ? `${isRound ? Number(digits) : digits}\u00a0${name}`.trim() : '0';
}

function formatRatio(ratio) {
    return ratio === null ? '∞' : ratio.toFixed(ratio < 0.1 && ratio > 0 ? 3 : ratio < 100 ? 2 : 0);
}

function plural(count, noun) {
    return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

function capital(words) {
    return /^p\d/.test(words) ? words : words[0].toUpperCase() + words.slice(1);
}

/* vm-2 comes before vm-10. */
const compareNames = new Intl.Collator('en', {numeric: true}).compare;

function extent(values) {
    let [least, most] = [Infinity, -Infinity];

    for (const value of values) {
        least = Math.min(least, value);
        most = Math.max(most, value);
    }
    return [least, most];
}

/* A Map, in the order in which its keys were met. */
function groupBy(items, keyOf) {
    const groups = new Map();

    for (const item of items) {
        const key = keyOf(item);

        (groups.get(key) || groups.set(key, []).get(key)).push(item);
    }
    return groups;
}

function distinct(items, keyOf) {
    return [...new Set(items.map(keyOf))];
}

/* About `most` of them, at even steps of rank, so that the shape and both extremes stay. */
function thinned(sorted, most) {
    const count = Math.max(Math.ceil(most), 2);

    if (count >= sorted.length) return sorted;
    return Array.from(
        {length: count},
        (_, place) => sorted[Math.round((place * (sorted.length - 1)) / (count - 1))]
    );
}
