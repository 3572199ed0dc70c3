//! Many short lists in one allocation.

use std::ops::Index;

#[derive(Clone)]
pub struct Lists<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: vec![] }
    }
}

impl<T: Copy + Default> Lists<T> {
    /// From a function that calls its argument with each list's number and item, alike both times that it is
    /// run.
    pub fn grouped(lists: usize, each: impl Fn(&mut dyn FnMut(usize, T))) -> Self {
        let mut starts = vec![0; lists + 2];
        each(&mut |list, _| starts[list + 2] += 1);
        (2..starts.len()).for_each(|list| starts[list] += starts[list - 1]);
        let mut items = vec![T::default(); starts[lists + 1]];
        each(&mut |list, item| {
            items[starts[list + 1]] = item;
            starts[list + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn push(&mut self, list: &[T]) {
        self.items.extend_from_slice(list);
        self.end_list();
    }

    /// Adds an item to a new list, which [`end_list`](Self::end_list) completes.
    #[inline(always)]
    pub fn extend_last(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn end_list(&mut self) {
        self.starts.push(self.items.len());
    }

    pub fn truncate(&mut self, lists: usize) {
        self.items.truncate(self.starts[lists]);
        self.starts.truncate(lists + 1);
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}
