package io.jmpi.runtime.codec;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record: each component in turn, or one byte if it has none. It is read through its accessors and made by its
 * canonical constructor, so the checks in that constructor hold for received values too.
 */
final class RecordFormat extends Format {
    /** Composing {@link RecordHandles} is slow, so it waits until the job has shown that it moves many records. */
    static final int USES_BEFORE_HANDLES = 200_000;

    /** By component. The builder fills this in afterwards, since a component may be of this very type. */
    final Format[] components;

    private final List<Format> arguments;
    private final Method[] accessors;
    private final Constructor<?> constructor;

    // Threads may race on these two. That only delays the handles, or makes them twice.
    private int uses;
    private @Nullable RecordHandles handles;

    RecordFormat(Class<?> type, List<Format> arguments) {
        super(type, nameOf(type, arguments));
        RecordComponent[] declared = type.getRecordComponents();
        Class<?>[] parameters = new Class<?>[declared.length];
        this.arguments = arguments;
        this.components = new Format[declared.length];
        this.accessors = new Method[declared.length];
        for (int i = 0; i < declared.length; i++) {
            parameters[i] = declared[i].getType();
            accessors[i] = opened(type, declared[i].getAccessor());
        }
        try {
            this.constructor = opened(type, type.getDeclaredConstructor(parameters));
        } catch (NoSuchMethodException e) {
            throw new CodecFailure("is a record without a canonical constructor; keep tools from removing that", e);
        }
    }

    @Override
    void write(ValueWriter out, Object value) {
        out.enter(value);
        RecordHandles composed = handles();
        if (composed != null) {
            composed.write(out, value);
        } else {
            writeByReflection(out, value);
        }
        out.leave();
    }

    @Override
    Object read(ValueReader in) {
        in.enter();
        RecordHandles composed = handles();
        Object value = composed != null ? composed.read(in) : readByReflection(in);
        in.leave();
        return value;
    }

    private @Nullable RecordHandles handles() {
        if (uses < USES_BEFORE_HANDLES && ++uses == USES_BEFORE_HANDLES && RecordHandles.suit(components)) {
            handles = new RecordHandles(name, components, accessors, constructor);
        }
        return handles;
    }

    private void writeByReflection(ValueWriter out, Object value) {
        if (components.length == 0) {
            out.writeIndex(0);
        }
        for (int i = 0; i < components.length; i++) {
            try {
                components[i].writeOrRefuseNull(out, accessors[i].invoke(value, (Object[]) null));
            } catch (ReflectiveOperationException e) {
                throw CodecFailure.inAccessor(causeOf(e)).at(stepTo(i));
            } catch (RuntimeException e) {
                throw CodecFailure.of(e).at(stepTo(i));
            }
        }
    }

    private Object readByReflection(ValueReader in) {
        if (components.length == 0) {
            var _ = in.readIndex(1);
        }
        @Nullable Object[] values = new Object[components.length];
        for (int i = 0; i < components.length; i++) {
            try {
                values[i] = components[i].read(in);
            } catch (RuntimeException e) {
                throw CodecFailure.of(e).at(stepTo(i));
            }
        }
        try {
            return constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw CodecFailure.inConstructor(name, causeOf(e));
        }
    }

    @Override
    void describe(Fingerprint fingerprint) {
        if (fingerprint.addDeclared(this, arguments)) {
            fingerprint.add("record");
            fingerprint.add(components.length);
            for (int i = 0; i < components.length; i++) {
                fingerprint.add(accessors[i].getName());
                components[i].describe(fingerprint);
            }
        }
    }

    private String stepTo(int component) {
        return "." + accessors[component].getName();
    }

    private static Throwable causeOf(ReflectiveOperationException e) {
        return e instanceof InvocationTargetException wrapper ? wrapper.getTargetException() : e;
    }

    private static <A extends AccessibleObject> A opened(Class<?> type, A member) {
        if (!member.trySetAccessible()) {
            throw new CodecFailure("is the record " + type.getName() + ", which " + type.getModule()
                    + " hides from jmpi; add \"opens " + type.getPackageName()
                    + ";\" to its module-info.java, or make the record public and export its package");
        }
        return member;
    }
}
