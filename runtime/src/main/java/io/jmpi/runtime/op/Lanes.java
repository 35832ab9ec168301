package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorSpecies;

/** Picks the species for the vector templates. They are typed as Object because the lane differs between copies. */
final class Lanes {
    private static final Map<Class<?>, Class<?>> OF_HEAP_SEGMENT = Map.of(
            MemorySegment.ofArray(new byte[0]).getClass(), byte.class,
            MemorySegment.ofArray(new short[0]).getClass(), short.class,
            MemorySegment.ofArray(new char[0]).getClass(), short.class,
            MemorySegment.ofArray(new int[0]).getClass(), int.class,
            MemorySegment.ofArray(new long[0]).getClass(), long.class,
            MemorySegment.ofArray(new float[0]).getClass(), float.class,
            MemorySegment.ofArray(new double[0]).getClass(), double.class);

    private Lanes() {}

    /** The widest species that holds {@code element}. */
    static VectorSpecies<Object> of(ElementType element) {
        return erase(VectorSpecies.ofPreferred(element.layout().carrier()));
    }

    /** A vector with Java's NaN in each lane. It is meaningful only for FLOAT32 and FLOAT64. */
    static Vector<Object> nan(ElementType element) {
        Vector<?> nan = element == ElementType.FLOAT32
                ? FloatVector.broadcast(FloatVector.SPECIES_PREFERRED, Float.NaN)
                : DoubleVector.broadcast(DoubleVector.SPECIES_PREFERRED, Double.NaN);
        return nan.reinterpretShape(of(element), 0);
    }

    /**
     * The species in which to load and store vectors of {@code species} in segments of class {@code kind}. C2 has no
     * instruction for, say, floats in a {@code byte[]}, but loading bytes and reinterpreting them is free.
     */
    static VectorSpecies<Object> storedIn(Class<? extends MemorySegment> kind, VectorSpecies<?> species) {
        return erase(species.withLanes(OF_HEAP_SEGMENT.getOrDefault(kind, species.elementType())));
    }

    @SuppressWarnings("unchecked")
    private static VectorSpecies<Object> erase(VectorSpecies<?> species) {
        return (VectorSpecies<Object>) species;
    }
}
