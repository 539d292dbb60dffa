// The call tree, summed over the samples that the label filters let through.

const KIND_NAMES = ['user', 'kernel', 'JIT', 'incomplete', 'process'];
const PROCESS_KIND = 4;

/** One side's sums, by node and by frame. */
class Sums {
    /** @param {Model} model @param {number[]} values @param {boolean[]} passes @param {number} scale */
    constructor(model, values, passes, scale) {
        const { data, parents, firstChild, nextSibling } = model;
        const size = values.length ? parents.length : 1;
        this.self = new Float64Array(size);
        values.forEach((value, sample) => {
            if (passes[data.sampleLabels[sample]]) this.self[data.sampleNodes[sample]] += value * scale;
        });
        this.total = this.self.slice();
        for (let node = size - 1; node > 0; node--) this.total[parents[node]] += this.total[node];

        this.frameSelf = new Float64Array(data.names.length);
        this.frameTotal = new Float64Array(data.names.length);
        const onPath = new Int32Array(data.names.length);
        for (let node = values.length ? firstChild[0] : 0; node; ) {
            const frame = model.frameOf(node);
            this.frameSelf[frame] += this.self[node];
            if (!onPath[frame]++) this.frameTotal[frame] += this.total[node];
            let next = firstChild[node];
            for (; !next && node; node = parents[node]) {
                onPath[model.frameOf(node)]--;
                next = nextSibling[node];
            }
            node = next;
        }
    }
}

class Model {
    /** @param {ProfileData} data @param {[string, string][]} filters */
    constructor(data, filters) {
        this.data = data;
        const count = data.frames.length;
        this.parents = new Int32Array(count);
        this.firstChild = new Int32Array(count);
        this.nextSibling = new Int32Array(count);
        for (let node = 1; node < count; node++) {
            const parent = (this.parents[node] = node - data.parentSteps[node]);
            this.nextSibling[node] = this.firstChild[parent];
            this.firstChild[parent] = node;
        }
        const passes = data.labelSets.map((set) =>
            filters.every(([key, value]) => set.some((label) => label[0] === key && label[1] === value)));
        this.now = new Sums(this, data.values, passes, 1);
        this.then = new Sums(this, data.valuesBefore, passes, data.comparison?.scale ?? 1);
        /** @type {Amount} */
        this.whole = { value: this.now.total[0], before: this.then.total[0] };
        this.roots = [false, true].map((inverted) => this.makeRoot(inverted));
    }

    /** @param {number} node */
    frameOf(node) {
        return this.data.frames[node] >> 1;
    }

    /** @param {number} frame */
    nameOf(frame) {
        return frame ? this.data.names[frame] : 'all';
    }

    /** @param {boolean} inverted @returns {Box} */
    makeRoot(inverted) {
        const leaves = [];
        for (let node = 1; inverted && node < this.parents.length; node++)
            if (this.now.self[node] || this.then.self[node]) leaves.push(node);
        return { ...this.whole, frame: 0, inlined: false, parent: null, nodes: inverted ? leaves : [0], leaves };
    }

    /** @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        /** @type {Map<number, Box>} */
        const found = new Map();
        /** @param {number} node @param {number} value @param {number} before */
        const add = (node, value, before) => {
            const frame = this.frameOf(node);
            const child = found.get(frame) ?? { frame, value: 0, before: 0, inlined: true, parent: box, nodes: [], leaves: [] };
            found.set(frame, child);
            child.value += value;
            child.before += before || 0;
            child.inlined &&= this.data.frames[node] % 2 === 1;
            child.nodes.push(node);
            return child;
        };
        box.leaves.forEach((leaf, i) => {
            const node = box.parent ? this.parents[box.nodes[i]] : leaf;
            if (node) add(node, this.now.self[leaf], this.then.self[leaf]).leaves.push(leaf);
        });
        for (let node = box.leaves.length ? 0 : this.firstChild[box.nodes[0]]; node; node = this.nextSibling[node])
            add(node, this.now.total[node], this.then.total[node]);
        box.children = [...found.values()].filter((child) => widthOf(child) > 0);
        return box.children.sort((a, b) => widthOf(b) - widthOf(a));
    }

    /**
     * The value of the samples that have any of these frames.
     * @param {boolean[]} matches
     */
    matchedValue(matches) {
        const isCovered = new Uint8Array(this.parents.length);
        let value = 0;
        for (let node = 1; node < isCovered.length; node++) {
            isCovered[node] = isCovered[this.parents[node]] || Number(matches[this.frameOf(node)]);
            if (isCovered[node]) value += this.now.self[node];
        }
        return value;
    }

    /**
     * A call that recursion repeats counts once for each sample.
     * @param {number} frame
     */
    neighboursOf(frame) {
        /** @type {Map<number, number>[]} */
        const sums = [new Map(), new Map()];
        /** @type {Map<number, number>[]} */
        const open = [new Map(), new Map()];
        /** @param {number} node @param {number} step */
        const cross = (node, step) => {
            const ends = [this.frameOf(this.parents[node]), this.frameOf(node)];
            for (let side = 0; side < 2; side++) {
                const other = ends[side];
                if (ends[1 - side] !== frame || !other) continue;
                const depth = open[side].get(other) ?? 0;
                if (!depth) sums[side].set(other, (sums[side].get(other) ?? 0) + this.now.total[node]);
                open[side].set(other, depth + step);
            }
        };
        for (let node = this.firstChild[0]; node; ) {
            cross(node, 1);
            let next = this.firstChild[node];
            for (; !next && node; node = this.parents[node]) {
                cross(node, -1);
                next = this.nextSibling[node];
            }
            node = next;
        }
        return sums.map((side) => [...side].filter((pair) => pair[1]).sort((a, b) => b[1] - a[1]));
    }

    /**
     * The test of comparison.c.
     * @param {Amount} amount
     */
    isRealChange({ value, before }) {
        const test = this.data.comparison;
        if (!test || value === before) return false;
        const variance = value * test.weightBefore * test.scale + before * test.weightAfter;
        return Math.abs(value - before) >= test.sigmas * Math.sqrt(variance);
    }

    /** @param {Amount} amount */
    formatChange(amount) {
        const change = formatShare(amount.value - amount.before, this.whole.before || this.whole.value);
        return (this.isRealChange(amount) ? '' : '~') + (amount.value >= amount.before ? '+' : '') + change;
    }
}

/**
 * In a comparison both sides give width, so that what has gone still shows.
 * @param {Amount} amount
 */
function widthOf(amount) {
    return amount.value + amount.before;
}
