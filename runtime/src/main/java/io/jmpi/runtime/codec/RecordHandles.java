package io.jmpi.runtime.codec;

import static java.lang.invoke.MethodHandles.catchException;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.filterReturnValue;
import static java.lang.invoke.MethodHandles.foldArguments;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodHandles.permuteArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;

/**
 * One method handle that writes all components of a record, and one that reads them and makes the record. The JIT
 * compiles each as a whole, so nothing is boxed or called by reflection. The bytes and the failures are those of {@link
 * RecordFormat}. Immutable.
 */
final class RecordHandles {
    /** The JIT does not inline much longer chains of handles. */
    private static final int MAX_COMPONENTS = 16;

    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    /** Takes a {@link ValueWriter} and the record. */
    private final MethodHandle writer;

    /** Takes a {@link ValueReader}, and returns the record. */
    private final MethodHandle reader;

    RecordHandles(String name, Format[] components, Method[] accessors, Constructor<?> constructor) {
        try {
            MethodHandle writeAll = MethodHandles.empty(methodType(void.class, ValueWriter.class, Object.class));
            MethodHandle[] readEach = new MethodHandle[components.length];
            for (int i = components.length - 1; i >= 0; i--) {
                Class<?> type = accessors[i].getReturnType();
                MethodHandle addStep = insertArguments(own("addStep", String.class), 0, "." + accessors[i].getName());
                MethodHandle get = translating(LOOKUP.unreflect(accessors[i]), own("inAccessor"));
                MethodHandle write =
                        filterArguments(writerOf(components[i], type), 1, get.asType(methodType(type, Object.class)));
                writeAll = foldArguments(writeAll, translating(write, addStep));
                readEach[i] = translating(readerOf(components[i], type), addStep);
            }
            MethodHandle make = translating(
                    LOOKUP.unreflectConstructor(constructor).asFixedArity(),
                    insertArguments(own("inConstructor", String.class), 0, name));
            MethodHandle readAll =
                    filterArguments(make.asType(make.type().changeReturnType(Object.class)), 0, readEach);
            this.writer = writeAll;
            this.reader =
                    permuteArguments(readAll, methodType(Object.class, ValueReader.class), new int[readEach.length]);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the members of " + name + " were made accessible", e);
        }
    }

    /**
     * Whether a record with these components should get handles. Each handle takes several frames of the stack, so a
     * record that may hold others of its kind, and so lie {@link ValueType#MAX_DEPTH} deep, gets none.
     */
    static boolean suit(Format[] components) {
        for (Format component : components) {
            if (!component.isLeaf()) {
                return false;
            }
        }
        return components.length > 0 && components.length <= MAX_COMPONENTS;
    }

    void write(ValueWriter out, Object record) {
        try {
            writer.invokeExact(out, record);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("the handle wraps checked exceptions", e);
        }
    }

    Object read(ValueReader in) {
        try {
            return (Object) reader.invokeExact(in);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("the handle wraps checked exceptions", e);
        }
    }

    /** A handle that takes a {@link ValueWriter} and a component of this type. */
    private static MethodHandle writerOf(Format format, Class<?> type) throws ReflectiveOperationException {
        MethodHandle write = type.isPrimitive()
                ? LOOKUP.findVirtual(ValueWriter.class, "write" + titleOf(type), methodType(void.class, type))
                : LOOKUP.bind(format, "writeOrRefuseNull", methodType(void.class, ValueWriter.class, Object.class));
        return write.asType(methodType(void.class, ValueWriter.class, type));
    }

    /** A handle that takes a {@link ValueReader}, and returns a component of this type. */
    private static MethodHandle readerOf(Format format, Class<?> type) throws ReflectiveOperationException {
        MethodHandle read = type.isPrimitive()
                ? LOOKUP.findVirtual(ValueReader.class, "read" + titleOf(type), methodType(type))
                : LOOKUP.bind(format, "read", methodType(Object.class, ValueReader.class));
        return read.asType(methodType(type, ValueReader.class));
    }

    /** Such as "Int". */
    private static String titleOf(Class<?> primitive) {
        String name = primitive.getName();
        return Character.toUpperCase(name.charAt(0)) + name.substring(1);
    }

    /** Makes the target throw what the translator returns for anything that it throws. */
    private static MethodHandle translating(MethodHandle target, MethodHandle translator) {
        MethodHandle rethrow = MethodHandles.throwException(target.type().returnType(), Throwable.class);
        return catchException(target, Throwable.class, filterReturnValue(translator, rethrow));
    }

    private static MethodHandle own(String translator, Class<?>... leading) throws ReflectiveOperationException {
        return LOOKUP.findStatic(
                RecordHandles.class,
                translator,
                methodType(Throwable.class, leading).appendParameterTypes(Throwable.class));
    }

    @SuppressWarnings("UnusedMethod") // through a handle
    private static Throwable addStep(String step, Throwable thrown) {
        return thrown instanceof RuntimeException e ? CodecFailure.of(e).at(step) : thrown;
    }

    @SuppressWarnings("UnusedMethod") // through a handle
    private static Throwable inAccessor(Throwable thrown) {
        return CodecFailure.inAccessor(thrown);
    }

    @SuppressWarnings("UnusedMethod") // through a handle
    private static Throwable inConstructor(String name, Throwable thrown) {
        return CodecFailure.inConstructor(name, thrown);
    }
}
