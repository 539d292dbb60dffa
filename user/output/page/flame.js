// The flame graph. Only the rows in view and the boxes wider than half a pixel are drawn.

const ROW = 20;
const KIND_HUES = [[32, 88], [214, 62], [128, 42], [345, 80], [220, 6]];

/** @param {number} kind */
function kindColour(kind, inlined = false, name = '') {
    let hash = 0;
    for (let i = 0; i < name.length && i < 40; i++) hash = (hash * 31 + name.charCodeAt(i)) % 997;
    const [hue, saturation] = KIND_HUES[kind];
    const shift = name && kind < 3 ? (hash % 23) - 11 : 0;
    const lightness = isDark() ? (inlined ? 24 : 35) : inlined ? 88 : 72;
    return `hsl(${hue + shift} ${saturation * (isDark() ? 0.72 : 1)}% ${lightness + (hash % 5)}%)`;
}

/** @param {number} change From -1, gone, to 1, new. 0 is noise. */
function changeColour(change) {
    const strength = change ? 0.3 + 0.7 * Math.abs(change) : 0;
    return `hsl(${change > 0 ? 4 : 214} ${change ? 78 : 5}% ${isDark() ? 23 + 20 * strength : 89 - 27 * strength}%)`;
}

class Flame {
    /** @param {Model} model @param {boolean[] | null} matches */
    constructor(model, matches) {
        this.model = model;
        this.matches = matches;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('flame'));
        this.zoomed = model.roots[Number(state.get('inverted') === '1')];
        for (const name of state.get('zoom').split('\n'))
            this.zoomed = model.childrenOf(this.zoomed).find((box) => model.nameOf(box.frame) === name) ?? this.zoomed;
        this.cursor = this.zoomed;
        /** @type {{box: Box, x: number, width: number}[][]} */
        this.rows = [];
        this.layOut();
    }

    layOut() {
        const width = this.canvas.clientWidth;
        this.rows = [];
        for (let box = /** @type {Box | null} */ (this.zoomed); box; box = box.parent) this.rows.unshift([{ box, x: 0, width }]);
        const scale = width / widthOf(this.zoomed);
        for (let row = this.rows[this.rows.length - 1]; row.length; this.rows.push(row)) {
            row = row.flatMap(({ box, x }) =>
                this.model.childrenOf(box).filter((child) => widthOf(child) * scale >= 0.5).map((child) => {
                    x += widthOf(child) * scale;
                    return { box: child, x: x - widthOf(child) * scale, width: widthOf(child) * scale };
                }));
        }
        byId('extent').style.height = `${Math.max(0, this.rows.length * ROW - this.canvas.clientHeight)}px`;
        this.draw();
    }

    /** @param {Box} box */
    colourOf(box) {
        const { model } = this;
        if (model.data.comparison)
            return changeColour(model.isRealChange(box) ? (box.value - box.before) / Math.max(box.value, box.before) : 0);
        return kindColour(box.frame ? model.data.kinds[box.frame] : PROCESS_KIND, box.inlined, model.nameOf(box.frame));
    }

    draw() {
        const context = beginDrawing(this.canvas);
        const scrolled = byId('graph').scrollTop;
        const ink = themeColour('--ink');
        const first = Math.floor(scrolled / ROW);
        this.rows.slice(first, first + this.canvas.clientHeight / ROW + 2).forEach((row, offset) => {
            const y = (first + offset) * ROW - scrolled;
            for (const { box, x, width } of row) {
                context.globalAlpha = !this.matches || this.matches[box.frame] ? 1 : 0.3;
                context.fillStyle = this.colourOf(box);
                context.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
                context.fillStyle = context.strokeStyle = ink;
                if (box === this.cursor && document.activeElement === this.canvas)
                    context.strokeRect(x + 0.5, y + 0.5, Math.max(1, width - 2), ROW - 2);
                if (width < 26) continue;
                context.save();
                context.beginPath();
                context.rect(x, y, width - 4, ROW);
                context.clip();
                context.globalAlpha = Math.max(context.globalAlpha, 0.55);
                if (box.inlined) context.font = `italic ${context.font}`;
                context.fillText(this.model.nameOf(box.frame).slice(0, width / 3), x + 4, y + ROW / 2);
                context.restore();
            }
        });
        if (widthOf(this.model.whole)) return;
        context.fillStyle = themeColour('--faint');
        context.fillText('No samples here. Widen the filters or the time.', 12, 2 * ROW);
    }

    /** @param {Box} box */
    describe(box) {
        const { model } = this;
        const { unit, kinds, comparison } = model.data;
        const kind = box.frame ? ` · ${KIND_NAMES[kinds[box.frame]]}${box.inlined ? ', inlined' : ''}` : '';
        const change = comparison ? `\n${formatValue(box.before, unit)} before: ${model.formatChange(box)} of the whole` : '';
        return `${model.nameOf(box.frame)}\n${formatValue(box.value, unit)} · ${formatShare(box.value, model.whole.value)}${kind}${change}`;
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX, offsetY }) {
        const row = this.rows[Math.floor((offsetY + byId('graph').scrollTop) / ROW)];
        return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const box = this.boxAt(event);
        const tip = byId('tip');
        tip.hidden = !box;
        if (!box) return;
        tip.textContent = this.describe(box);
        tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
        tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
    }

    /** @param {Box | null | undefined} box */
    zoomTo(box) {
        if (!box) return;
        const names = [];
        for (let at = box; at.parent; at = at.parent) names.unshift(this.model.nameOf(at.frame));
        state.set({ zoom: names.join('\n') });
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const depth = this.rows.findIndex((row) => row.some(({ box }) => box === this.cursor));
        const row = this.rows[depth].map(({ box }) => box);
        const place = row.indexOf(this.cursor);
        const moves = new Map([
            ['ArrowUp', this.cursor.parent],
            ['ArrowDown', this.rows[depth + 1].find(({ box }) => box.parent === this.cursor)?.box],
            ['ArrowLeft', row[place - 1]],
            ['ArrowRight', row[place + 1]],
        ]);
        if (event.key === 'Enter') this.zoomTo(this.cursor);
        if (!moves.has(event.key)) return;
        event.preventDefault();
        this.cursor = moves.get(event.key) ?? this.cursor;
        const graph = byId('graph');
        graph.scrollTop = Math.min(Math.max(graph.scrollTop, (depth + 3) * ROW - graph.clientHeight), (depth - 1) * ROW);
        byId('status').textContent = this.describe(this.cursor).replace(/\n/g, ' · ');
        this.draw();
    }
}
