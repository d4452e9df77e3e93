/* Searching finds a phrase within one field, so that a crew's street brings up no other street. */

/** Lower-case words without accents or leading zeros, with a space at both ends. */
function plainWords(text) {
  const plain = String(text).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.replace(/[ßøłđıæœ]/g, (letter) => ({ ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe" })[letter]);
  return ` ${(words.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/^0+(?=\d)/, "")).join(" ")} `;
}

function wordsOf(sheet, field) {
  sheet.words ??= {};
  return (sheet.words[field] ??= plainWords(sheet[field]));
}

/**
 * A test of whether a sheet has the phrase in one of the fields, as whole words. Only if no sheet
 * has, the last word may be unfinished or the phrase may be part of an id. A number is never
 * unfinished: Street 4 is not Street 41.
 */
function phraseTest(sheets, fields, text) {
  const phrase = plainWords(text);
  if (!text.trim()) return () => true;
  const has = (part) => (sheet) => fields.some((field) => wordsOf(sheet, field).includes(part));
  if (sheets.some(has(phrase))) return has(phrase);
  const isInId = (sheet) => fields.includes("meter_id") && sheet.meter_id.toLowerCase().includes(text.trim().toLowerCase());
  const isBegun = /\p{L} $/u.test(phrase) ? has(phrase.trimEnd()) : () => false;
  return (sheet) => isInId(sheet) || isBegun(sheet);
}
