export class ListNode<T> {
  readonly value: T;
  list: LinkedList<T> | undefined;
  previous: ListNode<T> | undefined;
  next: ListNode<T> | undefined = undefined;

  constructor(value: T, list: LinkedList<T>, previous: ListNode<T> | undefined) {
    this.value = value;
    this.list = list;
    this.previous = previous;
  }

  /** Does nothing the second time. */
  remove(): void {
    const { list, previous, next } = this;
    if (list === undefined) return;
    if (previous) previous.next = next;
    else list.head = next;
    if (next) next.previous = previous;
    else list.tail = previous;
    list.size--;
    this.list = this.previous = this.next = undefined;
  }
}

/** A queue with removal from the middle in constant time. A Set is not one: it finds its first entry slowly. */
export class LinkedList<T> {
  head: ListNode<T> | undefined = undefined;
  tail: ListNode<T> | undefined = undefined;
  size = 0;

  push(value: T): ListNode<T> {
    const node = new ListNode(value, this, this.tail);
    if (this.tail) this.tail.next = node;
    else this.head = node;
    this.size++;
    return (this.tail = node);
  }

  shift(): T | undefined {
    const { head } = this;
    head?.remove();
    return head?.value;
  }

  /** A snapshot, so that the caller may remove entries while it walks. */
  toArray(): T[] {
    const values: T[] = [];
    for (let node = this.head; node; node = node.next) values.push(node.value);
    return values;
  }
}
