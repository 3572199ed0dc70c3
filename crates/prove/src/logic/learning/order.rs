//! Which variable to decide next: the one that recent conflicts have met most (VSIDS).

/// How fast a conflict is forgotten. Nearer 1 suits random formulas, and lower suits structured ones.
const DECAY: f64 = 0.95;
const ABSENT: usize = usize::MAX;

/// A binary heap by activity, which knows where each variable is.
pub struct Order {
    activities: Vec<f64>,
    increment: f64,
    heap: Vec<usize>,
    places: Vec<usize>,
}

impl Order {
    /// Holds the variables that have a positive activity.
    pub fn new(activities: Vec<f64>) -> Self {
        let increment = activities.iter().copied().fold(1.0, f64::max);
        let mut order = Self { places: vec![ABSENT; activities.len()], activities, increment, heap: vec![] };
        for variable in 0..order.places.len() {
            if order.activities[variable] > 0.0 {
                order.insert(variable);
            }
        }
        order
    }

    /// Does nothing for a variable that is there already, or is never decided.
    pub fn insert(&mut self, variable: usize) {
        if self.places.get(variable) == Some(&ABSENT) {
            self.heap.push(variable);
            self.rise(variable, self.heap.len() - 1);
        }
    }

    pub fn bump(&mut self, variable: usize) {
        let Some(activity) = self.activities.get_mut(variable) else { return };
        *activity += self.increment;
        if self.places[variable] != ABSENT {
            self.rise(variable, self.places[variable]);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > 1e100 {
            self.activities.iter_mut().for_each(|activity| *activity /= self.increment);
            self.increment = 1.0;
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let last = self.heap.pop()?;
        let top = self.heap.first().copied().unwrap_or(last);
        // The hole at the top sinks to a leaf, and the last variable rises from there.
        let mut hole = 0;
        while let Some(child) = (2 * hole + 1..self.heap.len().min(2 * hole + 3))
            .max_by(|&a, &b| self.activities[self.heap[a]].total_cmp(&self.activities[self.heap[b]]))
        {
            self.put(self.heap[child], hole);
            hole = child;
        }
        if top != last {
            self.rise(last, hole);
        }
        self.places[top] = ABSENT;
        Some(top)
    }

    fn rise(&mut self, variable: usize, mut place: usize) {
        while place > 0 && self.activities[self.heap[(place - 1) / 2]] < self.activities[variable] {
            self.put(self.heap[(place - 1) / 2], place);
            place = (place - 1) / 2;
        }
        self.put(variable, place);
    }

    fn put(&mut self, variable: usize, place: usize) {
        (self.heap[place], self.places[variable]) = (variable, place);
    }
}
