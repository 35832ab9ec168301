package io.jmpi.it.random;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Collections;
import mpi.Datatype;
import mpi.MPI;
import mpi.Op;
import mpi.UserFunction;

/** Turns a program's types and operators into those of the package {@code mpi}. */
final class MpiTypes {
    private MpiTypes() {}

    static Datatype of(Element element) {
        return switch (element) {
            case BYTE -> MPI.BYTE;
            case SHORT -> MPI.SHORT;
            case INT -> MPI.INT;
            case LONG -> MPI.LONG;
            case FLOAT -> MPI.FLOAT;
            case DOUBLE -> MPI.DOUBLE;
        };
    }

    static Datatype of(Element element, Layout layout) {
        Datatype value = of(element);
        if (layout.shape() == Layout.Shape.PLAIN) {
            return value;
        }
        int[] lengths = layout.starts().map(_ -> layout.run()).toArray();
        int[] byteStarts = layout.starts().map(start -> start * element.bytes).toArray();
        Datatype picked = switch (layout.shape()) {
            case PLAIN, CONTIGUOUS -> Datatype.createContiguous(layout.size(), value);
            case VECTOR -> Datatype.createVector(layout.runs(), layout.run(), layout.run() + layout.gap(), value);
            case SUBARRAY -> Datatype.createHIndexed(lengths, byteStarts, value);
            case INDEXED -> Datatype.createIndexed(lengths, layout.starts().toArray(), value);
            case STRUCT ->
                Datatype.createStruct(
                        lengths,
                        byteStarts,
                        Collections.nCopies(layout.runs(), value).toArray(Datatype[]::new));
        };
        Datatype type = Datatype.createResized(picked, 0, layout.extent() * element.bytes);
        type.commit();
        return type;
    }

    static Datatype of(Storage storage) {
        return of(storage.spec.element(), storage.spec.layout());
    }

    static int countOf(Storage storage) {
        return storage.spec.layout().scale(storage.spec.count());
    }

    static Op of(Operator operator, BufferSpec like, boolean throwing) {
        UserFunction function = new UserFunction() {
            @Override
            public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype) {
                operator.combine(like, MemorySegment.ofBuffer(in), MemorySegment.ofBuffer(inOut), count, throwing);
            }
        };
        return switch (operator) {
            case SUM -> MPI.SUM;
            case PROD -> MPI.PROD;
            case MIN -> MPI.MIN;
            case MAX -> MPI.MAX;
            case BAND -> MPI.BAND;
            case BOR -> MPI.BOR;
            case BXOR -> MPI.BXOR;
            case REPLACE -> MPI.REPLACE;
            case NO_OP -> MPI.NO_OP;
            case USER_SUM -> new Op(function, true);
            case USER_ORDERED -> new Op(function, false);
        };
    }
}
