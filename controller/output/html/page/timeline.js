/* One trial over time: its throughput above its counters, with one cursor and one zoom for both. */
/* global kept, element, button, format, extent, textColumn, foldedTable */
/* global theme, seriesStyle, legend, drawChart, shade, clearCharts, valueAxis, timeAxis */
/* exported drawTimeline */
'use strict';

const COUNTERS = {
    dirty_bytes: {label: 'dirty', quantity: 'bytes'},
    writeback_bytes: {label: 'under writeback', quantity: 'bytes'},
    written_back_bytes: {label: 'written back', quantity: 'rate', isOnRight: true},
};
const GUTTER = 74; /* of both charts, so that their times line up */
const ROUNDING = 1e-4; /* seconds, of the times in the data */
const NARROWEST_SPAN = 0.01; /* seconds */
const NEAR = 4; /* pixels */

function spanOf(stall) {
    return [stall.start_ns / 1e9, (stall.start_ns + stall.duration_ns) / 1e9];
}

function spellSeconds(time) {
    return `${time.toFixed(3)}\u00a0s`;
}

/* A track is a line with its `intervals`. That of a job has the `job`. */
function tracksOf(trial) {
    const intervalsOf = ({start, points}) =>
        points.map(([to, value], place) => ({
            from: place ? points[place - 1][0] : start,
            to,
            value,
        }));
    const rates = trial.series.map(one => ({
        label: `${one.job} ${one.direction}s`,
        quantity: 'rate',
        job: one.job,
        intervals: intervalsOf(one),
    }));
    const counters = trial.counters
        .map(one => ({...COUNTERS[one.name], intervals: intervalsOf(one)}))
        .filter(track => !track.isOnRight || track.intervals.some(({value}) => value));

    return rates.concat(counters).map((track, place) => ({...track, place}));
}

/* Each value holds from the point before it, so the line is drawn in steps. */
function stepped({label, intervals, isOnRight, place}) {
    return {
        ...seriesStyle(place),
        label,
        showLine: true,
        pointRadius: 0,
        borderWidth: 1.4,
        stepped: 'after',
        yAxisID: isOnRight ? 'right' : 'y',
        data: [
            {x: intervals[0].from, y: intervals[0].value},
            ...intervals.map(({to, value}) => ({x: to, y: value})),
        ],
    };
}

function gutter(tracks, position) {
    const values = tracks.flatMap(track => track.intervals.map(({value}) => value));
    const axis = valueAxis(tracks[0]?.quantity, values, 'linear');

    return {
        ...axis,
        position,
        ticks: {...axis.ticks, display: tracks.length > 0},
        grid: {...axis.grid, display: position === 'left'},
        afterFit: scale => {
            scale.width = GUTTER;
        },
    };
}

function drawTracks(line, title, tracks, height) {
    const onSide = isOnRight => tracks.filter(track => Boolean(track.isOnRight) === isOnRight);
    const scales = {x: timeAxis(...line.span), y: gutter(onSide(false), 'left')};
    const entryOf = track => [
        track.label + (track.isOnRight ? ' (right axis)' : ''),
        stepped(track),
    ];

    if (line.tracks.some(track => track.isOnRight)) scales.right = gutter(onSide(true), 'right');
    scales.x.afterFit = scale => Object.assign(scale, {paddingLeft: 0, paddingRight: 30});
    line.plots.append(legend(tracks.map(entryOf), true));
    return drawChart(
        line.plots,
        {
            title,
            height,
            datasets: tracks.map(stepped),
            plugins: [shade(line.trial.stalls.map(spanOf), `${theme.bad}38`)],
        },
        {scales, events: []}
    );
}

/* A sample that reaches outside a stall would show a healthy rate, which was not the stall's. */
function readTrack(track, time, stalls) {
    const interval = track.intervals.find(({from, to}) => from <= time && time <= to);
    const stall = stalls.find(one => one.job === track.job);

    if (!interval) return null;
    if (stall) {
        const [from, to] = spanOf(stall);

        if (interval.from < from - ROUNDING || interval.to > to + ROUNDING)
            return `${track.label}: stalled`;
    }
    const over =
        track.job && ` over ${format('time', Math.round((interval.to - interval.from) * 1e9))}`;

    return `${track.label}: ${format(track.quantity, interval.value)}${over || ''}`;
}

function readAt(line, time) {
    const stalls = line.trial.stalls.filter(
        one => spanOf(one)[0] <= time && time <= spanOf(one)[1]
    );
    const spellStall = stall =>
        `${stall.job} is in a stall of ${format('time', stall.duration_ns)}, ` +
        `from ${spellSeconds(spanOf(stall)[0])}`;

    return [
        element('b', `At ${spellSeconds(time)}`),
        ...stalls.map(stall => element('span.bad', spellStall(stall))),
        ...line.tracks
            .map(track => readTrack(track, time, stalls))
            .filter(Boolean)
            .map(words => element('span', words)),
    ];
}

/* The cursor is a band while the reader drags from `anchor`. */
function pointAt(line, time, anchor = time) {
    const [left, right] = extent([time, anchor].map(one => line.scale.getPixelForValue(one)));

    line.time = time;
    Object.assign(line.cursor.style, {left: `${left}px`, width: `${right - left}px`});
    line.cursor.hidden = false;
    line.reading.replaceChildren(...readAt(line, time));
}

function zoomTo(line, [from, to]) {
    const [start, end] = line.whole;
    const width = Math.min(Math.max(to - from, NARROWEST_SPAN), end - start);
    const left = Math.min(Math.max((from + to - width) / 2, start), end - width);
    const [rates, counters] = [true, false].map(isRate =>
        line.tracks.filter(track => 'job' in track === isRate)
    );

    line.span = [left, left + width];
    kept.set(`zoom ${line.trial.trial_id}`, line.span);
    line.cursor.hidden = true;
    clearCharts(line.plots);
    line.scale = drawTracks(line, 'Throughput over time', rates, 230).scales.x;
    if (counters.length) drawTracks(line, 'Writeback counters', counters, 160);
}

/* About the cursor, if that is in sight. */
function zoomBy(line, factor) {
    const [from, to] = line.span;
    const centre = line.time >= from && line.time <= to ? line.time : (from + to) / 2;
    const reach = ((to - from) * factor) / 2;

    zoomTo(line, [centre - reach, centre + reach]);
}

/* A stall that is too narrow to point at draws the pointer to it. */
function timeOf(line, event) {
    const x = event.clientX - line.plots.getBoundingClientRect().left;
    const time = Math.min(Math.max(line.scale.getValueForPixel(x), line.span[0]), line.span[1]);
    const near = line.scale.getValueForPixel(x + NEAR) - line.scale.getValueForPixel(x);
    const narrow = line.trial.stalls
        .map(spanOf)
        .find(([from, to]) => to - from < near && Math.abs((from + to) / 2 - time) < near);

    return narrow ? (narrow[0] + narrow[1]) / 2 : time;
}

function followPointer(line, area) {
    let pressed = null;

    area.onpointerdown = event => {
        pressed = {time: timeOf(line, event), x: event.clientX};
        area.setPointerCapture(event.pointerId);
        pointAt(line, pressed.time);
    };
    area.onpointermove = event => pointAt(line, timeOf(line, event), pressed?.time);
    area.onpointerup = event => {
        if (pressed && Math.abs(event.clientX - pressed.x) > 2 * NEAR)
            zoomTo(line, extent([pressed.time, timeOf(line, event)]));
        pressed = null;
    };
    area.onpointercancel = () => {
        pressed = null;
    };
}

/* To the middle of the next sample or stall. The charts follow if that is out of sight. */
function stepBy(line, sign) {
    const [from, to] = line.span;
    const now = line.time ?? from;
    const middles = line.tracks[0].intervals
        .map(interval => [interval.from, interval.to])
        .concat(line.trial.stalls.map(spanOf))
        .map(([start, end]) => (start + end) / 2)
        .filter(time => sign * (time - now) > 0);
    const time = middles.length ? extent(middles)[sign > 0 ? 0 : 1] : now;

    if (time < from || time > to) zoomTo(line, [time - (to - from) / 2, time + (to - from) / 2]);
    pointAt(line, time);
}

function followTimelineKeys(line, area) {
    const actions = {
        ArrowLeft: () => stepBy(line, -1),
        ArrowRight: () => stepBy(line, 1),
        '+': () => zoomBy(line, 0.5),
        '=': () => zoomBy(line, 0.5),
        '-': () => zoomBy(line, 2),
        0: () => zoomTo(line, line.whole),
    };

    area.tabIndex = 0;
    area.setAttribute('role', 'group');
    area.setAttribute('aria-label', 'Timeline. The arrows move along it, and + and - zoom.');
    area.onkeydown = event => {
        if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        actions[event.key]();
    };
}

function tabulateTracks(parent, tracks) {
    const timeColumn = end => ({
        ...textColumn(end, row => spellSeconds(row[end])),
        order: row => row[end],
    });

    foldedTable(
        parent,
        'timeline',
        [
            textColumn('series', row => row.track.label),
            timeColumn('from'),
            timeColumn('to'),
            {
                ...textColumn('value', row => format(row.track.quantity, row.value)),
                order: row => row.value,
            },
        ],
        () => tracks.flatMap(track => track.intervals.map(interval => ({...interval, track})))
    );
}

/* The figure must be in the page already. Returns a function that zooms to one of its stalls. */
function drawTimeline(figure, trial) {
    const tracks = tracksOf(trial);
    const ends = tracks.filter(track => track.job).map(({intervals}) => intervals.slice(-1)[0].to);
    const line = {
        trial,
        tracks,
        whole: [0, Math.max(extent(ends)[1], ROUNDING)],
        plots: element('div'),
        cursor: element('div.cursor'),
        reading: element('p.reading', element('span.hint', 'Point to read it, and drag to zoom.')),
    };
    const area = element('div.timeline', line.plots, line.cursor);

    line.reading.setAttribute('aria-live', 'polite');
    figure.append(
        area,
        line.reading,
        element(
            'div.tools',
            button('Zoom in', () => zoomBy(line, 0.5)),
            button('Zoom out', () => zoomBy(line, 2)),
            button('Whole trial', () => zoomTo(line, line.whole))
        )
    );
    followPointer(line, area);
    followTimelineKeys(line, area);
    zoomTo(line, kept.get(`zoom ${trial.trial_id}`) || line.whole);
    tabulateTracks(figure, tracks);
    return stall => {
        const [from, to] = spanOf(stall);

        zoomTo(line, [from - 2 * (to - from), to + 2 * (to - from)]);
        pointAt(line, (from + to) / 2);
        area.focus();
    };
}
