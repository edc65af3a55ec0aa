/* Where the time went: for each cause, a flame graph of the difference between its two sides. */
/* global kept, element, note, format, report */
/* exported showCauses */
'use strict';

const NARROWEST = 0.004; /* of the graph's width */

/* A frame has its `times` at the baseline and at the other level, with those of its callees. */
function growFrames(stacks) {
    const makeFrame = (name, caller) => ({name, caller, times: [0, 0], callees: new Map()});
    const root = makeFrame('all', null);

    for (const [text, ...times] of stacks) {
        let frame = root;

        for (const name of [null, ...text.split(';')]) {
            if (name !== null && !frame.callees.has(name))
                frame.callees.set(name, makeFrame(name, frame));
            frame = name === null ? root : frame.callees.get(name);
            for (const side of [0, 1]) frame.times[side] += times[side];
        }
    }
    return root;
}

function describeFrame(cause, {name, times}) {
    const [before, after] = times.map(time =>
        cause.unit ? format('time', time) : `${Math.round(100 * time)}%`
    );

    return (
        `${name}: ${after} of ${cause.unit || 'the time'} ${cause.level}, ` +
        `against ${before} ${cause.baseline}`
    );
}

/* Its width is its time on the slower side, and its colour how much the other lacks. */
function drawFrame(graph, frame, width) {
    const own = frame.times[graph.slower];
    const extra = (own - frame.times[1 - graph.slower]) / Math.max(...frame.times);
    const label = element('button', frame.name);
    const box = element('div.frame', label);
    const callees = [...frame.callees.values()]
        .filter(callee => (width * callee.times[graph.slower]) / own >= NARROWEST)
        .sort((a, b) => b.times[graph.slower] - a.times[graph.slower]);

    label.title = describeFrame(graph.cause, frame);
    label.className = extra < 0 ? 'less' : 'more';
    label.classList.toggle('culprit', frame.name === graph.cause.culprit);
    label.style.setProperty('--strength', `${Math.round(60 * Math.abs(extra))}%`);
    label.onclick = () => graph.zoom(frame === graph.top ? frame.caller || frame : frame, true);
    label.onfocus = label.onmouseenter = () => graph.reading.replaceChildren(label.title);
    box.append(
        element(
            'div.callees',
            callees.map(callee => {
                const part = callee.times[graph.slower] / own;
                const made = drawFrame(graph, callee, width * part);

                made.style.width = `${100 * part}%`;
                return made;
            })
        )
    );
    return box;
}

function drawFlames(parent, cause, key) {
    const [root, top] = kept.get(key) || [growFrames(cause.stacks)];
    const flames = element('div.flames');
    const slower = Number(!cause.unit || root.times[1] >= root.times[0]);
    const graph = {cause, slower, reading: note()};

    graph.zoom = (frame, takesFocus) => {
        kept.set(key, [root, frame]);
        flames.replaceChildren(drawFrame(graph, (graph.top = frame), 1));
        graph.reading.replaceChildren(describeFrame(cause, frame));
        if (takesFocus) flames.querySelector('button').focus();
    };
    parent.append(
        note(
            `Kernel stacks ${slower ? cause.level : cause.baseline}, on and off the CPU, with `,
            `callers above. Orange is more time than ${slower ? cause.baseline : cause.level}, `,
            'and blue is less. Choose a function to widen it, and the top one to go back.'
        ),
        graph.reading,
        flames
    );
    graph.zoom(top || root);
}

function showCauses(parent) {
    report.causes.forEach((cause, place) => {
        parent.append(element('h3', cause.subject));
        drawFlames(parent, cause, `flames ${place}`);
    });
    return report.causes.length;
}
