/* Making elements. Strings only ever become text, never markup. */
/* exported kept, element, note, button, copyButton, paged, fold, nameSome, chooser */
'use strict';

const MOST_NAMED = 6;

/* What the reader has opened, sorted or zoomed, by key. It outlasts the elements that show it. */
const kept = new Map();

/* `kind` is a tag, then any classes, parted by dots. Children may nest, and may be false. */
function element(kind, ...children) {
    const [tag, ...classes] = kind.split('.');
    const made = document.createElement(tag);

    made.classList.add(...classes);
    for (const child of children.flat(Infinity)) {
        if (child || child === 0) made.append(child);
    }
    return made;
}

function note(...words) {
    return element('p.note', words);
}

function button(words, onclick) {
    return Object.assign(element('button', words), {onclick});
}

/* navigator.clipboard is missing where a bug tracker serves the page over plain HTTP. */
function copyButton(words, textOf) {
    const made = button(words, () => {
        const fill = event => {
            event.clipboardData.setData('text/plain', textOf());
            event.preventDefault();
        };

        document.addEventListener('copy', fill);
        made.textContent = document.execCommand('copy') ? 'Copied' : 'The browser would not copy';
        document.removeEventListener('copy', fill);
        setTimeout(() => made.replaceChildren(words), 2000);
    });

    return made;
}

/* Has `show` add items from one place to another, `size` at a time, and offers the rest. */
function paged(parent, key, total, size, show) {
    const more = button('', () => {
        kept.set(`${key} shown`, shown + 3 * size);
        showUpTo(shown + 3 * size);
    });
    const count = element('span.note');
    const offer = parent.appendChild(element('span', more, count));
    /* Paper has no buttons, so it gets more at once. */
    const first = document.documentElement.classList.contains('on-paper') ? 4 * size : size;
    let shown = 0;

    function showUpTo(end) {
        for (; shown < Math.min(end, total); shown += size)
            show(shown, Math.min(shown + size, total));
        more.textContent = `Show ${Math.min(3 * size, total - shown)} more`;
        count.textContent = `${shown} of ${total} shown`;
        if (shown >= total) offer.remove();
    }

    showUpTo(total <= 1.5 * size ? total : Math.max(kept.get(`${key} shown`) || 0, first));
}

/* `fill` is called when it is first opened, since what it holds may be large. */
function fold(parent, key, words, fill) {
    const details = parent.appendChild(element('details', element('summary', words)));

    details.open = Boolean(kept.get(`${key} open`));
    if (details.open) fill(details);
    details.firstChild.onclick = () => {
        kept.set(`${key} open`, !details.open);
        if (details.children.length === 1) fill(details);
    };
}

/* The first few, and a button for the rest. */
function nameSome(key, names, separator = ', ') {
    const made = element('span.names');
    const showAll = () => {
        kept.set(`${key} open`, true);
        made.replaceChildren(names.join(separator));
    };

    if (names.length <= MOST_NAMED || kept.get(`${key} open`)) made.append(names.join(separator));
    else
        made.append(
            names.slice(0, MOST_NAMED - 1).join(separator) + separator,
            button(`and ${names.length - MOST_NAMED + 1} more`, showAll)
        );
    return made;
}

/* `choose` is given the place of the choice. The browser must not restore an earlier one. */
function chooser(label, choices, chosen, choose) {
    const select = element(
        'select',
        choices.map(choice => element('option', choice))
    );

    select.setAttribute('autocomplete', 'off');
    select.selectedIndex = chosen;
    select.onchange = () => choose(select.selectedIndex);
    return element('label', label, select);
}
