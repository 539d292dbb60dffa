// The agent's history: CPU over time, on which ranges are picked.

/** @param {string} key @returns {TimeRange | null} */
function storedRange(key) {
    const [start, end] = state.get(key).split('-').map(Number);
    return start < end ? [start, end] : null;
}

/** @param {string} path */
async function fetchJson(path) {
    const response = await fetch(path);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
}

/** @param {number} seconds */
const formatTime = (seconds) => new Date(seconds * 1000).toLocaleString([], {
    month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23',
});

class Timeline {
    constructor() {
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
        /**
         * The start, the length and the CPU time of each interval, in seconds.
         * @type {number[][]}
         */
        this.intervals = [];
        /** @type {TimeRange} */
        this.shown = [0, 1];
        /** @type {TimeRange | null} */
        this.dragged = null;
        this.span = 0;
        this.listen();
    }

    listen() {
        const { canvas } = this;
        const timeAt = (/** @type {PointerEvent} */ event) =>
            this.shown[0] + (event.offsetX / canvas.clientWidth) * (this.shown[1] - this.shown[0]);
        canvas.onpointerdown = (event) => {
            this.dragged = [timeAt(event), timeAt(event)];
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onpointermove = (event) => {
            if (!this.dragged) return;
            this.dragged[1] = timeAt(event);
            this.draw();
        };
        canvas.onpointerup = () => {
            const ends = this.dragged;
            this.dragged = null;
            if (ends) this.pick(Math.min(...ends), Math.max(...ends));
        };
        canvas.onkeydown = (event) => {
            const direction = Number(event.key === 'ArrowRight') - Number(event.key === 'ArrowLeft');
            const [start, end] = this.range();
            const step = (direction * (this.shown[1] - this.shown[0])) / 20;
            if (direction) this.pick(start + step, event.shiftKey ? end : end + step);
        };
        const menu = /** @type {HTMLSelectElement} */ (byId('span'));
        menu.onchange = () => state.set({ span: menu.value, range: '' });
        byId('compare').onclick = () => state.set(
            storedRange('base') ? { base: '' } : { base: this.range().join('-'), range: this.range().join('-') });
    }

    /** @param {number} start @param {number} end */
    pick(start, end) {
        state.set({ range: `${start.toFixed(2)}-${Math.max(end, start + 0.01).toFixed(2)}` });
    }

    /** @returns {TimeRange} */
    range() {
        return storedRange('range') ?? [Math.max(this.shown[0], this.shown[1] - 900), this.shown[1]];
    }

    /** The query for the profile that the view asks for. */
    async query() {
        const span = Number(state.get('span')) || 900;
        /** @type {HTMLSelectElement} */ (byId('span')).value = String(span);
        if (span !== this.span) {
            const { now, intervals } = await fetchJson(`api/timeline?seconds=${span}`);
            this.span = span;
            this.intervals = intervals;
            this.shown = [Math.floor(Math.max(now - span, intervals[0]?.[0] ?? 0)), Math.ceil(now)];
        }
        const base = storedRange('base');
        const [since, until] = this.range();
        const describe = (/** @type {TimeRange} */ range) => range.map(formatTime).join(' to ');
        byId('compare').setAttribute('aria-pressed', String(Boolean(base)));
        byId('range').textContent = base
            ? `${describe([since, until])}, against ${describe(base)}. Drag to pick the range to compare.`
            : `${describe([since, until])}. Drag to pick a range.`;
        this.draw();
        return `since=${since}&until=${until}${base ? `&base_since=${base[0]}&base_until=${base[1]}` : ''}`;
    }

    draw() {
        const context = beginDrawing(this.canvas);
        const width = this.canvas.clientWidth;
        const height = this.canvas.clientHeight - 18;
        const [first, last] = this.shown;
        const xOf = (/** @type {number} */ time) => ((time - first) / (last - first)) * width;
        const peak = this.intervals.reduce((most, [, length, cpu]) => Math.max(most, cpu / (length || 1)), 0.01);
        context.fillStyle = kindColour(0);
        for (const [start, length, cpu] of this.intervals) {
            const bar = ((height - 16) * cpu) / (length || 1) / peak;
            const room = xOf(start + length) - xOf(start);
            context.fillRect(xOf(start), height - bar, room > 4 ? room - 1 : Math.max(room, 1), bar);
        }
        for (const [key, range] of Object.entries({ '--faint': storedRange('base'), '--accent': this.dragged ?? this.range() })) {
            if (!range) continue;
            context.fillStyle = context.strokeStyle = themeColour(key);
            context.strokeRect(xOf(range[0]), 0.5, xOf(range[1]) - xOf(range[0]), height);
            context.globalAlpha = 0.13;
            context.fillRect(xOf(range[0]), 0, xOf(range[1]) - xOf(range[0]), height);
            context.globalAlpha = 1;
        }
        context.fillStyle = themeColour('--faint');
        context.fillText(`peak ${peak.toFixed(2)} cores`, 12, 9);
        for (let x = 0; x + 130 < width; x += 220) {
            context.fillRect(x, height, 1, 16);
            context.fillText(formatTime(first + (x / width) * (last - first)), x + 5, height + 10);
        }
    }
}
