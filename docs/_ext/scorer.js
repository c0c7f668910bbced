// Sphinx's usual weights, but the page of the very class that is sought comes first, then the layer of that name.
var Scorer = {
  score: ([page, , , , score]) => {
    const query = (new URLSearchParams(window.location.search).get("q") || "").trim();
    const isNamed = (name) => page.toLowerCase().endsWith(`.${name.toLowerCase()}`);
    return score + (isNamed(query) ? 100 : isNamed(`${query}Layer`) ? 50 : 0);
  },
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
