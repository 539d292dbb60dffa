/** What html.c writes. Node 0 is the root, and a parent comes before its children. */
interface ProfileData {
    title: string;
    type: string;
    unit: string;
    /** In nanoseconds, or 0 if unknown. */
    start: number;
    duration: number;
    /** For each frame. */
    names: string[];
    kinds: number[];
    /** For each node: how far back its parent is, and twice its frame, plus 1 if inlined. */
    parentSteps: number[];
    frames: number[];
    labelSets: [string, string][][];
    /** For each sample. */
    sampleNodes: number[];
    sampleLabels: number[];
    values: number[];
    valuesBefore: number[];
    comparison: { scale: number; weightAfter: number; weightBefore: number; sigmas: number } | null;
}

/** A value, and its counterpart in a comparison, which is already scaled. */
interface Amount {
    value: number;
    before: number;
}

/** A box of the flame graph. Its children are found when they are first drawn. */
interface Box extends Amount {
    frame: number;
    inlined: boolean;
    parent: Box | null;
    children?: Box[];
    /** The nodes that it stands for and, when inverted, the leaves that they came from. */
    nodes: number[];
    leaves: number[];
}

/** The start and the end, in seconds since 1970. */
type TimeRange = [number, number];
