package io.jmpi.compat.data;

import static java.util.Objects.requireNonNull;
import static mpi.MPI.ERR_ARG;
import static mpi.MPI.ERR_TYPE;

import io.jmpi.Datatype;
import io.jmpi.compat.Backstage;
import io.jmpi.compat.Fault;
import io.jmpi.runtime.type.Primitive;
import io.jmpi.runtime.type.TypeMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The geometry of an MPI datatype, in bytes. Immutable.
 *
 * <p>Data is moved as untyped bytes, since MPI matches types by rules that are looser than the runtime's. Only
 * reductions and accumulations see it as values. Other collectives use the {@link #typed} form, so that the runtime
 * finds ranks that disagree on the basic type.
 */
public final class Shape {
    /** Stands for a datatype that is null or freed, which is an error only in an argument that matters. */
    public static final Shape INVALID = basic(Datatype.BYTE);

    private final TypeMap map;
    private final Signature signature;

    /** Differs from the map for pairs such as SHORT_INT, whose padding the runtime takes along. */
    private final Datatype values;

    /** One element is so many of the carrier: consecutive units, or one of a type that skips the gaps. */
    private final Datatype carrier;

    private final long carriersPerElement;

    /** What the elements of a buffer must be, or null if the type mixes basic types. */
    private final @Nullable Primitive element;

    /** This shape with a carrier of bytes. */
    private final Shape untyped;

    /** Made when it is first needed. Threads that race make equivalent ones. */
    private @Nullable Shape typed;

    private Shape(TypeMap map, Signature signature, Datatype values, @Nullable Primitive element) {
        this.untyped = this;
        this.element = element;
        this.map = map;
        this.signature = signature;
        this.values = values;
        this.carrier = map.isDense() ? Datatype.BYTE : relabelled(Primitive.BYTE);
        this.carriersPerElement = map.isDense() ? map.extent() : 1;
    }

    private Shape(Shape untyped, Datatype unit) {
        this.untyped = untyped;
        this.element = untyped.element;
        this.map = untyped.map;
        this.signature = untyped.signature;
        this.values = untyped.values;
        this.carrier = map.isDense()
                ? unit
                : relabelled(requireNonNull(Backstage.RUNTIME.mapOf(unit).primitive()));
        this.carriersPerElement = map.isDense() ? map.extent() / unit.byteSize() : 1;
    }

    /** A number, real or complex. */
    public static Shape basic(Datatype type) {
        TypeMap map = Backstage.RUNTIME.mapOf(type);
        return new Shape(map, Signature.basic((int) type.byteSize(), map.alignment()), type, map.primitive());
    }

    /** A boolean, which reductions see as an unsigned byte, as they do in Open MPI. */
    public static Shape bool() {
        Shape number = basic(Datatype.UINT8);
        return new Shape(number.map, number.signature, number.values, Primitive.BOOLEAN);
    }

    /** A value and its index, laid out as C's struct. */
    public static Shape pair(Datatype pair, Datatype value) {
        Shape parts = struct(
                new int[] {1, 1}, new int[] {0, (int) pair.extent() / 2}, List.of(basic(value), basic(Datatype.INT)));
        return new Shape(
                parts.map, parts.signature, pair, Backstage.RUNTIME.mapOf(pair).primitive());
    }

    public static Shape struct(int[] lengths, int[] displacements, List<Shape> members) {
        if (displacements.length < lengths.length || members.size() < lengths.length) {
            throw new Fault(
                    ERR_ARG,
                    "a datatype of " + lengths.length
                            + " blocks lacks a displacement or a type; give one for each block");
        }
        List<TypeMap> maps = new ArrayList<>();
        List<TypeMap> values = new ArrayList<>();
        List<Signature.Run> runs = new ArrayList<>();
        for (int i = 0; i < lengths.length; i++) {
            Shape member = members.get(i).checked();
            int length = Fault.checkCount(lengths[i]);
            int displacement = displacements[i];
            maps.add(nested(() -> member.map.times(length).shifted(displacement)));
            values.add(nested(() -> member.valueMap().times(length).shifted(displacement)));
            runs.add(new Signature.Run(length, member.signature));
        }
        return nested(() -> {
            TypeMap all = TypeMap.concatenate(values).padded();
            return new Shape(TypeMap.concatenate(maps).padded(), Signature.of(runs), describe(all), all.primitive());
        });
    }

    public Shape vector(int count, int length, long strideBytes) {
        long blocks = Fault.checkCount(length) == 0 ? 0 : Fault.checkCount(count);
        return derive(
                blocks * length,
                old -> old.times(length).repeated(blocks, strideBytes).padded());
    }

    /** Each displacement is in units of that many bytes. */
    public Shape indexed(int[] lengths, int[] displacements, long unit) {
        if (displacements.length < lengths.length) {
            throw new Fault(
                    ERR_ARG,
                    "there are " + lengths.length + " block lengths but " + displacements.length
                            + " displacements; give one for each block");
        }
        return derive(
                IntStream.of(lengths).mapToLong(Fault::checkCount).sum(),
                old -> TypeMap.concatenate(IntStream.range(0, lengths.length)
                                .mapToObj(i -> old.times(lengths[i]).shifted(displacements[i] * unit))
                                .toList())
                        .padded());
    }

    public Shape resized(long lowerBound, long extent) {
        return derive(1, old -> old.withBounds(lowerBound, extent));
    }

    public Shape checked() {
        if (equals(INVALID)) {
            throw new Fault(ERR_TYPE, "the datatype is null or has been freed; give one that is in use");
        }
        return this;
    }

    public TypeMap map() {
        return checked().map;
    }

    public long size() {
        return map().layout().size();
    }

    public long extent() {
        return map().extent();
    }

    public Signature signature() {
        return checked().signature;
    }

    /** The type in which to reduce it. */
    public Datatype values() {
        return checked().values;
    }

    /** What all of its values are, or null if that varies. */
    public @Nullable Primitive primitive() {
        return valueMap().primitive();
    }

    /** The type in which to move it. */
    public Datatype carrier() {
        return checked().carrier;
    }

    /**
     * The same type, moved as values of its basic type. A complex number counts as two real ones. BYTE, PACKED and a
     * type that mixes basic types stay bytes, which match every type.
     */
    public Shape typed() {
        Shape known = typed;
        if (known == null) {
            Datatype basic = element == Primitive.BOOLEAN ? Datatype.UINT8 : numberOf(map.primitive());
            known = basic.equals(Datatype.BYTE) || size() == 0 ? untyped : new Shape(untyped, basic);
            typed = known;
        }
        return known;
    }

    /** The reverse of {@link #typed}. */
    Shape untyped() {
        return untyped;
    }

    boolean isTyped() {
        return !equals(untyped);
    }

    /** The predefined type as which a buffer of a {@link #carrier} is moved. */
    public static Datatype unitOf(Datatype carrier) {
        Primitive primitive = Backstage.RUNTIME.mapOf(carrier).primitive();
        return primitive == Primitive.UINT8 ? Datatype.UINT8 : numberOf(primitive);
    }

    @Nullable
    Primitive element() {
        return element;
    }

    long carriersIn(long count) {
        return count * carriersPerElement;
    }

    /** The same bytes, as values of another kind. */
    public Datatype relabelled(Primitive primitive) {
        return describe(
                new TypeMap(map.layout(), primitive, map.bounds(), map.reach(), primitive.partBytes, map.resized()));
    }

    private static Datatype numberOf(@Nullable Primitive primitive) {
        return switch (primitive) {
            case CHAR -> Datatype.CHAR;
            case SHORT -> Datatype.SHORT;
            case INT -> Datatype.INT;
            case LONG -> Datatype.LONG;
            case FLOAT, FLOAT_COMPLEX -> Datatype.FLOAT;
            case DOUBLE, DOUBLE_COMPLEX -> Datatype.DOUBLE;
            case null, default -> Datatype.BYTE;
        };
    }

    private TypeMap valueMap() {
        return Backstage.RUNTIME.mapOf(values());
    }

    private Shape derive(long copies, UnaryOperator<TypeMap> arrange) {
        return nested(() ->
                new Shape(arrange.apply(map()), signature.times(copies), describe(arrange.apply(valueMap())), element));
    }

    /** The runtime refuses a type that is nested too deeply. */
    private static <T> T nested(Supplier<T> making) {
        try {
            return making.get();
        } catch (IllegalArgumentException e) {
            throw Fault.as(ERR_TYPE, e);
        }
    }

    private static Datatype describe(TypeMap map) {
        return Backstage.RUNTIME.derive(
                "of a type with size " + map.layout().size() + " and extent " + map.extent(), map);
    }
}
