/* Making elements. Strings only ever become text, never markup. */
/* exported element, note, table, paged, chooser */
'use strict';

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

/* Has `show` add the first `size` items, and offers the rest. */
function paged(parent, items, size, show) {
    const more = element('button');
    const count = element('span.note');
    const offer = element('div', more, count);
    let shown = 0;
    const showMore = most => {
        for (const end = Math.min(shown + most, items.length); shown < end; shown += size)
            show(items.slice(shown, shown + size));
        more.textContent = `Show ${Math.min(3 * size, items.length - shown)} more`;
        count.textContent = `${shown} of ${items.length} shown`;
        if (shown >= items.length) offer.remove();
    };

    more.onclick = () => showMore(3 * size);
    parent.append(offer);
    /* Paper has no buttons, so it gets more at once. */
    if (document.documentElement.classList.contains('on-paper')) showMore(4 * size);
    else showMore(items.length <= 1.5 * size ? items.length : size);
}

/* `cellsOf` gives a row's cells: the contents of each, the first being its heading. */
function table(parent, headings, items, cellsOf, size = 16) {
    const body = element('tbody');
    const head = element(
        'thead',
        element(
            'tr',
            headings.map(heading => element('th', heading))
        )
    );

    parent.append(element('div.scroll', element('table', head, body)));
    paged(parent, items, size, page =>
        body.append(
            ...page.map(item =>
                element(
                    'tr',
                    cellsOf(item).map((cell, place) => element(place ? 'td' : 'th', cell))
                )
            )
        )
    );
}

/* `choose` is given the place of the choice. */
function chooser(label, choices, chosen, choose) {
    const select = element(
        'select',
        choices.map(choice => element('option', choice))
    );

    select.selectedIndex = chosen;
    select.onchange = () => choose(select.selectedIndex);
    return element('label', label, select);
}
