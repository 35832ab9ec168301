package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_OP;
import static java.util.Objects.requireNonNull;

import io.jmpi.compat.data.Operands;
import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.runtime.datatype.Primitive;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * An operator, which says how a reduction or an accumulation combines two values. The predefined operators, such as
 * {@link MPI#SUM}, are constants of {@link MPI}. {@link UserFunction} shows how to make your own.
 *
 * {@snippet :
 * double[] largest = {Math.random()};
 * MPI.COMM_WORLD.allReduce(largest, 1, MPI.DOUBLE, MPI.MAX);
 * }
 */
public final class Op implements Freeable {
    /** The runtime's operator if this is a predefined one that reduces every real number, and otherwise null. */
    final io.jmpi.@Nullable Op arithmetic;

    private final boolean commutative;

    /** Null once it has been freed. */
    private @Nullable Definition definition;

    /** The values that a predefined operator reduces. */
    enum TypeClass {
        INTEGERS,
        REALS,
        NUMBERS,
        PAIRS,
        /** No values: the operator only updates windows. */
        WINDOWS;

        boolean holds(Primitive type) {
            return switch (type.form) {
                case LOCATED -> this == PAIRS;
                case COMPLEX -> this == NUMBERS;
                case SCALAR ->
                    this == REALS
                            || this == NUMBERS
                            || (this == INTEGERS && type != Primitive.FLOAT && type != Primitive.DOUBLE);
            };
        }
    }

    private sealed interface Definition {}

    private record Predefined(io.jmpi.Op op, TypeClass domain) implements Definition {}

    private record Custom(UserFunction function) implements Definition {}

    /**
     * Makes an operator from your own function ({@code MPI_Op_create}). Reductions accept it, but windows do not.
     *
     * @param function combines the values, and must be associative
     * @param commute true if the order of the operands does not matter. If it is false, values are combined in the
     *     order of the ranks
     */
    public Op(UserFunction function, boolean commute) {
        this.arithmetic = null;
        this.commutative = commute;
        this.definition = new Custom(requireNonNull(function, "function"));
    }

    Op(io.jmpi.Op op, TypeClass domain) {
        this.arithmetic = domain == TypeClass.REALS || domain == TypeClass.NUMBERS ? op : null;
        this.commutative = domain != TypeClass.WINDOWS;
        this.definition = new Predefined(op, domain);
    }

    static Operands operands(@Nullable Object in, @Nullable Object out, Datatype type, @Nullable Op op) {
        TypeGeometry geometry = Datatype.geometryOf(type);
        return new Operands(
                in,
                out,
                geometry.checked(),
                switch (definitionOf(op)) {
                    case Predefined predefined -> check(predefined, geometry);
                    case Custom custom -> bind(custom.function, type, requireNonNull(op).commutative);
                },
                definitionOf(op) instanceof Predefined);
    }

    /** The operator of an accumulation. */
    static io.jmpi.Op update(@Nullable Op op, Datatype type) {
        return switch (definitionOf(op)) {
            case Predefined predefined ->
                predefined.domain == TypeClass.WINDOWS ? predefined.op : check(predefined, Datatype.geometryOf(type));
            case Custom _ -> throw ERR_OP.error("a window takes only predefined operators; use a lock, get and put");
        };
    }

    /**
     * Tells whether the order of the operands may be changed ({@code MPI_Op_commutative}).
     *
     * @return true if it may
     */
    public boolean isCommutative() {
        return commutative;
    }

    /**
     * Releases this operator ({@code MPI_Op_free}).
     *
     * @throws MPIException if it is predefined
     */
    @Override
    public void free() throws MPIException {
        if (definition instanceof Predefined) {
            throw Errors.WORLD.raise(ERR_OP.error("this operator is predefined; free only your own"));
        }
        definition = null;
    }

    /**
     * Tells whether this is {@code MPI_OP_NULL}.
     *
     * @return true if it has been freed
     */
    public boolean isNull() {
        return definition == null;
    }

    private static Definition definitionOf(@Nullable Op op) {
        Definition definition = op == null ? null : op.definition;
        if (definition == null) {
            throw ERR_OP.error("the operator is null or has been freed; give one that is in use");
        }
        return definition;
    }

    private static io.jmpi.Op check(Predefined predefined, TypeGeometry geometry) {
        Primitive type = geometry.primitive();
        if (type == null || !predefined.domain.holds(type)) {
            throw ERR_OP.error(predefined.op + " does not reduce " + (type == null ? "a mixture of types" : type)
                    + "; give it a type that MPI defines it on, or use a UserFunction");
        }
        return predefined.op;
    }

    private static io.jmpi.Op bind(UserFunction function, Datatype type, boolean commutative) {
        io.jmpi.Op.Combiner combiner = (left, right, count, _) -> {
            try {
                function.call(nativeOrder(left), nativeOrder(right), Math.toIntExact(count), type);
            } catch (MPIException e) {
                throw ERR_OP.error(String.valueOf(e.getMessage()), e);
            }
        };
        return commutative ? io.jmpi.Op.commutative(combiner) : io.jmpi.Op.nonCommutative(combiner);
    }

    private static ByteBuffer nativeOrder(MemorySegment segment) {
        return segment.asByteBuffer().order(ByteOrder.nativeOrder());
    }
}
