export const MAX_NAME = 200;
export const MAX_NOTE = 2000;

/** Length in code points, as the agent counts it. */
export const lengthOf = (text: string): number => [...text].length;

/** A lone surrogate has no UTF-8 form, so it could be neither signed nor sent. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, "\ufffd");
