// The table of functions, the callers and callees of the chosen one, and the label filters.

const TABLE_ROWS = 300;
const FILTER_CHOICES = 500;

/** @param {Model} model @param {number} frame @param {HTMLElement[]} cells */
function functionRow(model, frame, cells) {
    const name = element('td', model.nameOf(frame), 'name');
    const swatch = element('i');
    swatch.style.background = kindColour(model.data.kinds[frame]);
    name.prepend(swatch);
    name.title = `${model.nameOf(frame)} (${KIND_NAMES[model.data.kinds[frame]]})`;
    const row = element('tr');
    const isChosen = state.get('function') === model.nameOf(frame);
    row.append(...cells, name);
    row.tabIndex = -1;
    row.setAttribute('aria-selected', String(isChosen));
    row.onclick = () => state.set({ function: isChosen ? '' : model.nameOf(frame) });
    row.onkeydown = (event) => {
        const next = event.key === 'ArrowDown' ? row.nextSibling : event.key === 'ArrowUp' ? row.previousSibling : null;
        if (event.key === 'Enter') row.click();
        if (!(next instanceof HTMLElement)) return;
        event.preventDefault();
        next.focus();
    };
    return row;
}

/** @param {Model} model @param {number} value */
function shareCell(model, value) {
    const cell = element('td', formatShare(value, model.whole.value), 'number');
    cell.style.setProperty('--share', cell.textContent);
    cell.title = formatValue(value, model.data.unit);
    return cell;
}

/** @param {Model} model @param {Amount} amount */
function amountCell(model, amount) {
    if (!model.data.comparison) return shareCell(model, amount.value);
    const verdict = !model.isRealChange(amount) ? 'noise' : amount.value > amount.before ? 'more' : 'less';
    return element('td', model.formatChange(amount), `number ${verdict}`);
}

/** @param {string} id @param {HTMLElement[]} children Focus stays in the same place. */
function replaceKeepingFocus(id, children) {
    const focused = [...byId(id).children].findIndex((child) => child.contains(document.activeElement));
    byId(id).replaceChildren(...children);
    const successor = children[focused];
    (successor?.querySelector('button') ?? successor)?.focus();
    if (children[0]?.tagName === 'TR') children[0].tabIndex = 0;
}

/** @param {Model} model @param {boolean[] | null} matches */
function showTable(model, matches) {
    const sort = state.get('sort') || 'self';
    const isReversed = sort.startsWith('-');
    replaceKeepingFocus('columns', ['self', 'total', 'function'].map((key) => {
        const heading = element('th', '', key === 'function' ? 'name' : 'number');
        const ascends = isReversed !== (key === 'function');
        const arrow = sort.endsWith(key) ? (ascends ? ' ▴' : ' ▾') : '';
        const button = heading.appendChild(element('button', key[0].toUpperCase() + key.slice(1) + arrow));
        if (arrow) heading.setAttribute('aria-sort', ascends ? 'ascending' : 'descending');
        button.onclick = () => state.set({ sort: sort === key ? `-${key}` : key });
        return heading;
    }));

    const { now, then, data } = model;
    const entries = data.names.map((name, frame) => ({
        name, frame,
        self: { value: now.frameSelf[frame], before: then.frameSelf[frame] },
        total: { value: now.frameTotal[frame], before: then.frameTotal[frame] },
    })).filter(({ frame, total }) => widthOf(total) && data.kinds[frame] !== PROCESS_KIND && (!matches || matches[frame]));
    const key = sort.endsWith('total') ? 'total' : 'self';
    const size = (/** @type {Amount} */ amount) => Math.abs(amount.value - amount.before);
    entries.sort((a, b) => (isReversed ? -1 : 1) * (sort.endsWith('function')
        ? Number(a.name > b.name) - Number(a.name < b.name)
        : size(b[key]) - size(a[key]) || size(b.total) - size(a.total)));
    const rows = entries.slice(0, TABLE_ROWS).map(({ frame, self, total }) =>
        functionRow(model, frame, [amountCell(model, self), amountCell(model, total)]));
    if (entries.length > TABLE_ROWS) {
        const note = element('td', `${entries.length - TABLE_ROWS} more; search to find them`, 'note');
        note.setAttribute('colspan', '3');
        rows.push(element('tr'));
        rows[TABLE_ROWS].append(note);
    }
    replaceKeepingFocus('table', rows);
}

/** @param {Model} model @param {number} frame Negative if none is chosen. */
function showNeighbours(model, frame) {
    byId('neighbours').hidden = frame < 0;
    if (frame < 0) return;
    byId('chosen').textContent = model.nameOf(frame);
    model.neighboursOf(frame).forEach((neighbours, side) => replaceKeepingFocus(side ? 'callees' : 'callers',
        neighbours.slice(0, 50).map(([other, value]) => functionRow(model, other, [shareCell(model, value)]))));
}

/**
 * A menu for each label, with its values by falling weight.
 * @param {ProfileData} data
 */
function showFilters(data) {
    const weights = new Float64Array(data.labelSets.length);
    data.values.forEach((value, sample) => (weights[data.sampleLabels[sample]] += value));
    /** @type {Map<string, Map<string, number>>} */
    const labels = new Map([['process', new Map()], ['thread', new Map()]]);
    for (const [key, value] of labelFilters()) labels.set(key, new Map([[value, 0]]));
    data.labelSets.forEach((set, id) => set.forEach(([key, value]) => {
        const values = labels.get(key) ?? new Map();
        labels.set(key, values.set(value, (values.get(value) ?? 0) + weights[id]));
    }));
    const whole = weights.reduce((sum, weight) => sum + weight, 0);
    const menus = [...labels].filter(([key, values]) => values.size > 1 || state.get(`label.${key}`));
    replaceKeepingFocus('filters', menus.map(([key, values]) => {
        const menu = document.createElement('select');
        const choices = [...values].sort((a, b) => b[1] - a[1]).slice(0, FILTER_CHOICES);
        menu.append(new Option(`${key}: all`, ''), ...choices.map(([value, weight]) =>
            new Option(`${key}: ${value} (${formatShare(weight, whole)})`, value)));
        menu.value = state.get(`label.${key}`);
        menu.name = menu.ariaLabel = key;
        menu.className = menu.value ? 'active' : '';
        menu.onchange = () => state.set({ [`label.${key}`]: menu.value });
        return menu;
    }));
}

/** @returns {[string, string][]} */
function labelFilters() {
    return [...state.read()].filter(([key]) => key.startsWith('label.')).map(([key, value]) => [key.slice(6), value]);
}
