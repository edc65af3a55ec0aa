/*
 * Tables that sort and copy. A column has a `title`, and functions of a row's item: its `text`, and
 * perhaps the number to `order` it by and a way to `draw` it. One with no `text` is only a picture.
 */
/* global kept, element, button, copyButton, paged, fold, format, compareNames */
/* exported textColumn, figureColumn, spellSheet, table, foldedTable */
'use strict';

function textColumn(title, textOf) {
    return {title, text: item => String(textOf(item) ?? '')};
}

/* `valueOf` may give null. */
function figureColumn(title, quantity, valueOf) {
    return {
        title,
        isFigure: true,
        order: valueOf,
        text: item => (valueOf(item) === null ? '' : format(quantity, valueOf(item))),
    };
}

/* Rows of cells, for a spreadsheet. That would run text that starts like a formula. */
function spellSheet(rows, separator) {
    const needsQuotes = separator === ',' ? /[",;\t\r\n]/ : /["\t\r\n]/;
    const spellCell = cell => {
        if (typeof cell !== 'string') return cell;
        const text = /^\s*[=+\-@]/.test(cell) && isNaN(cell) ? `'${cell}` : cell;

        return needsQuotes.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
    };

    return rows.map(row => `${row.map(spellCell).join(separator)}\n`).join('');
}

function spellTable(columns, items) {
    const written = columns.filter(column => column.text);

    return spellSheet(
        [
            written.map(column => column.title),
            ...items.map(item => written.map(column => column.text(item).replace(/\u00a0/g, ' '))),
        ],
        '\t'
    );
}

/* Rows with no figure come last, whichever the direction. */
function sortItems(items, column, sign) {
    const compare = column.order
        ? (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b))
        : (a, b) => sign * compareNames(a, b);

    return items
        .map(item => [(column.order || column.text)(item), item])
        .sort(([a], [b]) => compare(a, b))
        .map(([, item]) => item);
}

/* A narrow screen stacks the cells of a row, and then each needs its column's title. */
function drawRow(columns, item) {
    return element(
        'tr',
        columns.map((column, place) => {
            const cell = element(place ? 'td' : 'th', (column.draw || column.text)(item));

            cell.className = column.isFigure ? 'number' : column.text ? '' : 'picture';
            cell.dataset.title = column.title;
            return cell;
        })
    );
}

function drawHeading(column, sortBy) {
    const title = column.text ? button(column.title, () => sortBy(column)) : '';

    return element(column.text ? 'th' : 'th.picture', title, column.below);
}

/* A column that is false is left out. */
function table(parent, key, someColumns, items, size = 16) {
    const columns = someColumns.filter(Boolean);
    const headings = columns.map(column => drawHeading(column, sortBy));
    const body = element('tbody');
    const tools = element('div.tools');
    const whole = element('table.data', element('thead', element('tr', headings)), body);

    function fill() {
        const [title, sign] = kept.get(`${key} order`) || [];
        const place = columns.findIndex(column => column.title === title);
        const sorted = place < 0 ? items : sortItems(items, columns[place], sign);

        headings.forEach(heading => heading.removeAttribute('aria-sort'));
        headings[place]?.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
        body.replaceChildren();
        tools.replaceChildren(copyButton('Copy table', () => spellTable(columns, sorted)));
        paged(tools, key, sorted.length, size, (from, to) =>
            body.append(...sorted.slice(from, to).map(item => drawRow(columns, item)))
        );
    }

    function sortBy(column) {
        const [title, sign] = kept.get(`${key} order`) || [];

        kept.set(`${key} order`, [column.title, title === column.title ? -sign : 1]);
        fill();
    }

    fill();
    parent.append(element('div.scroll', whole), tools);
}

/* The figures of a chart. `itemsOf` is called only if the reader asks for them. */
function foldedTable(parent, key, columns, itemsOf) {
    fold(parent, key, 'As a table', inside => table(inside, key, columns, itemsOf()));
}
