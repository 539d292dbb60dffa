// Brings the page into line with its URL, and turns input into changes of that.

const search = /** @type {HTMLInputElement} */ (byId('search'));
const embedded = byId('data').textContent;
const timeline = embedded ? null : new Timeline();
/** @type {{query: string, data: Promise<ProfileData> | null}} */
let source = { query: '', data: embedded ? Promise.resolve(JSON.parse(embedded)) : null };
/** @type {{filters: string, model: Model} | null} */
let summed = null;
/** @type {Flame | null} */
let flame = null;

/**
 * A function called operator[] is searched for as it is typed.
 * @param {string[]} names
 */
function findMatches(names) {
    const text = state.get('search');
    if (!text) return null;
    let pattern = /$^/;
    try {
        pattern = new RegExp(text, 'i');
    } catch {
        // It is no regular expression, so only the plain text counts.
    }
    return names.map((name) => name !== '' && (name.toLowerCase().includes(text.toLowerCase()) || pattern.test(name)));
}

/** @param {Model} model */
function showFacts({ data, whole }) {
    document.title = `${data.title} · bpfprof`;
    byId('title').textContent = data.title;
    byId('facts').textContent = [
        `${formatValue(whole.value, data.unit)} of ${data.type}${data.duration ? ` over ${formatValue(data.duration, 'nanoseconds')}` : ''}`,
        data.comparison ? `${formatValue(whole.before, data.unit)} before, scaled by ${data.comparison.scale.toPrecision(3)}` : '',
        data.start ? formatTime(data.start / 1e9) : '',
    ].filter(Boolean).join(' · ');
    const legend = data.comparison
        ? [['grew', changeColour(0.7)], ['shrank', changeColour(-0.7)], ['~ within sampling noise', changeColour(0)]]
        : [['inlined', kindColour(0, true)], ...KIND_NAMES.slice(0, PROCESS_KIND).map((name, kind) => [name, kindColour(kind)])];
    byId('legend').replaceChildren(...legend.flatMap(([name, colour]) => {
        const swatch = element('i');
        swatch.style.background = colour;
        return [swatch, name];
    }));
}

/** @param {ProfileData} data */
function show(data) {
    const filters = JSON.stringify(labelFilters());
    if (summed?.model.data !== data || summed.filters !== filters) {
        summed = { filters, model: new Model(data, labelFilters()) };
        showFilters(data);
    }
    const { model } = summed;
    const matches = findMatches(data.names);
    const chosen = state.get('function') ? data.names.indexOf(state.get('function')) : -1;
    byId('matched').textContent = matches ? `${formatShare(model.matchedValue(matches), model.whole.value)} matched` : '';
    showFacts(model);
    showTable(model, matches);
    showNeighbours(model, chosen);
    flame = new Flame(model, chosen < 0 ? matches : data.names.map((_, frame) => frame === chosen));
    byId('status').textContent = state.get('zoom')
        ? flame.describe(flame.zoomed).replace(/\n/g, ' · ')
        : 'Click to zoom. Keys: / search, f graph, arrows move, Enter zoom, Escape reset, i invert, t theme.';
}

async function update() {
    const prefersDark = matchMedia('(prefers-color-scheme: dark)').matches;
    document.documentElement.dataset.theme = state.get('theme') || (prefersDark ? 'dark' : 'light');
    if (search.value !== state.get('search')) search.value = state.get('search');
    byId('invert').setAttribute('aria-pressed', String(state.get('inverted') === '1'));
    byId('reset').toggleAttribute('disabled', !state.get('zoom'));
    byId('history').hidden = !timeline;
    try {
        const query = timeline ? await timeline.query() : '';
        if (query !== source.query) {
            byId('status').textContent = 'Loading…';
            source = { query, data: fetchJson(`api/profile?${query}`) };
        }
        const data = await source.data;
        if (data && query === source.query) show(data);
    } catch (error) {
        byId('status').textContent = String(error);
    }
}

const toggleInverted = () => state.set({ inverted: state.get('inverted') ? '' : '1', zoom: '' });
const toggleTheme = () => state.set({ theme: isDark() ? 'light' : 'dark' }, false);

byId('invert').onclick = toggleInverted;
byId('theme').onclick = toggleTheme;
byId('reset').onclick = () => state.set({ zoom: '' });
search.oninput = () => state.set({ search: search.value }, false);
byId('flame').onmousemove = (event) => flame?.hover(event);
byId('flame').onmouseleave = () => (byId('tip').hidden = true);
byId('flame').onclick = (event) => flame?.zoomTo(flame.boxAt(event));
byId('flame').onkeydown = (event) => flame?.press(event);
byId('flame').onfocus = byId('flame').onblur = byId('graph').onscroll = () => flame?.draw();
new ResizeObserver(() => {
    flame?.layOut();
    timeline?.draw();
}).observe(byId('graph'));
document.onkeydown = (event) => {
    const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
    const action = new Map([
        ['/', () => search.focus()],
        ['f', () => byId('flame').focus()],
        ['i', toggleInverted],
        ['t', toggleTheme],
        ['Escape', () => (event.target === search ? search.blur() : state.set({ zoom: '', function: '' }))],
    ]).get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey || (isTyping && event.key !== 'Escape')) return;
    event.preventDefault();
    action();
};
onpopstate = update;
update();
