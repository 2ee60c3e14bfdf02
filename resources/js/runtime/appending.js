// Growing a list in place, in the loops that core/javascript/runtime/appending.py has found safe.

const { concat: nativeConcat } = Array.prototype;

/** For one run of one loop. A list that is the field `name` of any of `owners` is always copied. */
hooks.appender = (name, ...owners) => ({ __proto__: appender, name, owners, own: owners });

// Most loops are short, so starting one makes no closures. `own` is the last copy that was made
// here, or at first a list that no job has. Nothing but the loop's variable refers to it.
const appender = {
  isOwn(list) {
    if (list !== this.own) return false;
    for (let i = 0; i < this.owners.length; i++) if (this.owners[i]?.[this.name] === list) return false;
    return true;
  },
  receiver(list) {
    if (this.isOwn(list)) return this;
    return list?.concat === nativeConcat ? { appender: this, list, concat: copyAndConcat } : list;
  },
  concat(...lists) {
    return appendAll(this.own, lists.length === 1 && isArray(lists[0]) ? lists[0] : applyNatively(nativeConcat, [], lists));
  },
  spread(list) {
    if (this.isOwn(list)) return (more) => appendAll(list, more);
    const items = [...list];
    return (more) => (this.own = items.concat(more));
  },
};

function copyAndConcat(...lists) {
  return (this.appender.own = applyNatively(nativeConcat, this.list, lists));
}

function appendAll(list, more) {
  const start = list.length;
  const count = more.length;
  for (let i = 0; i < count; i++) if (i in more) list[start + i] = more[i];
  if (list.length < start + count) list.length = start + count;
  return list;
}
