"use strict";
// Highlights TFG text. The page does this itself, a visible line at a time: markup for every line would not fit.

const LONGEST_LINE = 4000;

const TOKEN = new RegExp(
  [
    /(?<name>(?<=\bname\()"(?:[^"\\]|\\.)*")/,
    /(?<op>(?<=^\s*%[^="]* = )(?:"(?:[^"\\]|\\.)*"|[^\s(]+))/,
    /(?<string>"(?:[^"\\]|\\.)*"?)/,
    /(?<value>%[\w$.-]+(?:[#:]\d+)?)/,
    /(?<symbol>@(?:"(?:[^"\\]|\\.)*"|[\w$.]+))/,
    /(?<key>(?<=[{ ])[A-Za-z_][\w$.]*(?= = ))/,
    /(?<type>tensor<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>|!tf_type\.\w+|\b(?:[su]?i|b?f)\d+\w*)/,
    /(?<keyword>\b(?:module|tfg\.graph|tfg\.func|generic|attributes|return|yield|condition|then|else|do)\b|\^bb\d+)/,
    /(?<number>-?\b(?:0x[\dA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)\b|\b(?:true|false)\b)/,
    /(?<word>#?[A-Za-z_][\w$.]*)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

/** Splits a line into `{kind, text, start}`, with no kind for what lies between tokens. */
function tokenize(line) {
  const text = line.slice(0, LONGEST_LINE);
  const tokens = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    if (match.index > end) tokens.push({ text: text.slice(end, match.index), start: end });
    const kind = Object.keys(match.groups).find((group) => match.groups[group] !== undefined);
    const isControl = kind === "value" && /^%ctl(_\d+)?$|\.ctl$/.test(match[0]);
    tokens.push({ kind, isControl, text: match[0], start: match.index });
    end = match.index + match[0].length;
  }
  const more = line.length > text.length ? ` … ${counted(line.length - text.length, "more character")}` : "";
  tokens.push({ text: text.slice(end) + more, start: end });
  return tokens;
}

/** Text that starts at `start` in its line, with a <mark> on what lies in one of the sorted `ranges`. */
function marked(text, start, ranges) {
  const parts = [];
  let done = 0;
  for (const [from, to] of ranges) {
    const [first, last] = [clamp(from - start, done, text.length), clamp(to - start, done, text.length)];
    if (first === last) continue;
    parts.push(text.slice(done, first), html("mark", {}, text.slice(first, last)));
    done = last;
  }
  return [...parts, text.slice(done)];
}

function tokenElement(token, ranges = []) {
  const control = token.isControl ? ".control" : "";
  const classes = token.kind ? `.${token.kind}${control}` : "";
  return html(`span${classes}`, {}, marked(token.text, token.start, ranges));
}

const highlighted = (text) => tokenize(text).map((token) => tokenElement(token));
