// Growing a list in place, in the loops that core/javascript/runtime/appending.py has found safe.

const { concat: nativeConcat } = Array.prototype;

/** For one run of one loop. A list that is the field `name` of any of `owners` is always copied. */
hooks.appender = (name, ...owners) => {
  let own = []; // The last copy that was made here. Nothing but the loop's variable refers to it.

  const isOwn = (list) => list === own && (owners.length === 0 || !owners.some((each) => each?.[name] === list));
  const extend = (more) => {
    const list = own;
    const start = list.length;
    const count = more.length;
    for (let i = 0; i < count; i++) if (i in more) list[start + i] = more[i];
    list.length = start + count;
    return list;
  };
  const inPlace = { concat: (...lists) => extend(applyNatively(nativeConcat, [], lists)) };
  const copying = (list) => ({ concat: (...lists) => (own = applyNatively(nativeConcat, list, lists)) });

  return {
    receiver: (list) => (isOwn(list) ? inPlace : list?.concat === nativeConcat ? copying(list) : list),
    spread(list) {
      if (isOwn(list)) return extend;
      const items = [...list];
      return (more) => (own = items.concat(more));
    },
  };
};
