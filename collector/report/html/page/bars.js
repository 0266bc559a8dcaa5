// Bars that are plain elements, so that their labels are text.

function shareBar(fraction, colour) {
  return el(".track", fraction > 0 && el(".bar", {style: {width: part(fraction, 1), color: colour}}));
}

// Parts are {value, colour, name, text}. The bar is full when they add up to `whole`.
function stackedBar(parts, whole) {
  const shown = parts.filter(({value}) => value > 0);
  const describe = ({name, text}) => `${name}: ${text}`;
  return el(".stacked", {role: "img", "aria-label": shown.map(describe).join(", ")},
    shown.map(each => el("span", {
      title: describe(each),
      style: {width: part(each.value, whole), background: each.colour},
    }, el("span", each.text))));
}
