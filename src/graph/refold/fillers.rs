//! Puts values of the right type into the holes of a sketch.

use crate::graph::sketch::Hole;
use crate::model::shape::Shape;
use crate::model::value::Value;

/// A hole that both writers share takes the filler after those of the two sides.
const SHARED: usize = 2;

/// The values to choose from, plainest first.
pub(super) struct Fillers(Vec<Value>);

impl Fillers {
    pub fn with_parts_of<'a>(samples: impl Iterator<Item = &'a Value>) -> Self {
        let mut values = Vec::from(["x", "y", "z"].map(Value::from));
        values.extend([1, 2, 3].map(Value::Int));
        for sample in samples {
            sample.walk(&mut |part| {
                if !values.contains(part) {
                    values.push(part.clone());
                }
            });
        }
        Self(values)
    }

    /// The two sides get different values, except in a hole that they share. A sketch that is all hole says too little.
    pub fn fill(&self, sketch: &Value, shape: &Shape, side: usize) -> Option<Value> {
        if Hole::of(sketch).is_some() { None } else { self.fill_part(sketch, shape, side) }
    }

    fn fill_part(&self, sketch: &Value, shape: &Shape, side: usize) -> Option<Value> {
        if let Some(hole) = Hole::of(sketch) {
            let position = if hole == Hole::Unknown { side } else { SHARED };
            return self.0.iter().filter(|it| shape.admits(it)).cycle().nth(position).cloned();
        }
        if !sketch.any(&|part| Hole::of(part).is_some()) {
            return Some(sketch.clone());
        }
        shape.alternatives().into_iter().find_map(|alternative| {
            let mut shapes = alternative.parts_for(sketch).into_iter();
            let filled = sketch.with_children(|child| {
                let shape = shapes.next().unwrap_or(&Shape::Any);
                self.fill_part(child, shape, side).unwrap_or_else(|| child.clone())
            });
            (alternative.admits(&filled) && !filled.any(&|part| Hole::of(part).is_some())).then_some(filled)
        })
    }
}
