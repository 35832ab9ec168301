package mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.compat.base.ErrorClass;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What compiled programs and reflection rely on, and the compiler would not miss. */
class LinkageTest {
    private static final List<Class<?>> TYPES = List.of(Comm.class, Intracomm.class, File.class, Message.class);

    @Test
    void everyNonblockingCallHasTheSignatureWithNioBuffers() throws NoSuchMethodException {
        List<Method> nonblocking = methods()
                .filter(method -> Request.class.isAssignableFrom(method.getReturnType()))
                .toList();
        assertThat(nonblocking).hasSizeGreaterThan(100);
        for (Method method : nonblocking) {
            Class<?>[] parameters = Stream.of(method.getParameterTypes())
                    .map(type -> type == Object.class ? Buffer.class : type)
                    .toArray(Class<?>[]::new);
            assertThat(method.getDeclaringClass()
                            .getMethod(method.getName(), parameters)
                            .getReturnType())
                    .isEqualTo(method.getReturnType());
        }
    }

    @Test
    void everyCallIsDeclaredInAPublicClass() {
        assertThat(methods())
                .isNotEmpty()
                .allMatch(method -> Modifier.isPublic(method.getDeclaringClass().getModifiers()));
    }

    @Test
    void theDataOfAStructIsAnInnerClass() {
        assertThat(Struct.Data.class.getConstructors())
                .singleElement()
                .satisfies(constructor ->
                        assertThat(constructor.getParameterTypes()).containsExactly(Struct.class));
    }

    @Test
    void aCallBeforeInitThrowsInsteadOfAborting() {
        assertThatThrownBy(MPI.COMM_WORLD::getRank)
                .isInstanceOf(MPIException.class)
                .hasMessageContaining("call MPI.Init first");
    }

    @Test
    void everyErrorClassHasTheCodeOfItsPublicConstant() throws ReflectiveOperationException {
        for (ErrorClass each : EnumSet.complementOf(EnumSet.of(ErrorClass.ERR_RMA_RANGE, ErrorClass.ERR_RMA_ATTACH))) {
            assertThat(each.code)
                    .as(each.name())
                    .isEqualTo(MPI.class.getField(each.name()).getInt(null));
        }
    }

    @Test
    void aProgramNeedNotDeclareTheException() {
        assertThat(new MPIException("any")).isInstanceOf(RuntimeException.class);
    }

    private static Stream<Method> methods() {
        return TYPES.stream().flatMap(type -> Stream.of(type.getMethods()));
    }
}
