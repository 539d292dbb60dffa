// The view lives in the URL's fragment, so that a link or the back button restores it.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Names are only ever set as text.
 * @param {string} tag
 */
function element(tag, text = '', className = '') {
    return Object.assign(document.createElement(tag), { textContent: text, className });
}

const state = {
    read: () => new URLSearchParams(location.hash.slice(1)),
    /** @param {string} key */
    get: (key) => state.read().get(key) || '',
    /** @param {Record<string, string>} changes An empty value removes its key. */
    set(changes, isStep = true) {
        const next = state.read();
        for (const [key, value] of Object.entries(changes)) {
            if (value) next.set(key, value);
            else next.delete(key);
        }
        history[isStep ? 'pushState' : 'replaceState'](null, '', `#${next}`);
        update();
    },
};

/** @param {number} value @param {string} unit */
function formatValue(value, unit) {
    /** @type {Map<string, [number, string][]>} */
    const scales = new Map([
        ['nanoseconds', [[3.6e12, 'h'], [6e10, 'min'], [1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']]],
        ['bytes', [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [1024, 'KiB'], [1, 'B']]],
    ]);
    const scale = scales.get(unit)?.find(([size]) => Math.abs(value) >= size);
    return scale ? `${Number((value / scale[0]).toPrecision(3))} ${scale[1]}` : Math.round(value).toLocaleString('en');
}

/** @param {number} part @param {number} whole */
const formatShare = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/**
 * Sizes a canvas for the screen's pixels, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
function beginDrawing(canvas) {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = '12px system-ui, sans-serif';
    context.textBaseline = 'middle';
    return context;
}

/** @param {string} name */
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const isDark = () => document.documentElement.dataset.theme === 'dark';
