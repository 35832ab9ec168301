package io.jmpi.compat.base;

import org.jspecify.annotations.Nullable;

/**
 * The MPI error classes that jmpi raises, with Open MPI's codes. {@code mpi.MPI} repeats the codes as compile-time
 * constants, except for the last two, which Open MPI's Java API does not name.
 */
public enum ErrorClass {
    ERR_BUFFER(1),
    ERR_COUNT(2),
    ERR_TYPE(3),
    ERR_TAG(4),
    ERR_COMM(5),
    ERR_RANK(6),
    ERR_REQUEST(7),
    ERR_ROOT(8),
    ERR_GROUP(9),
    ERR_OP(10),
    ERR_TOPOLOGY(11),
    ERR_DIMS(12),
    ERR_ARG(13),
    ERR_TRUNCATE(15),
    ERR_OTHER(16),

    ERR_ACCESS(20),
    ERR_AMODE(21),
    ERR_BAD_FILE(23),
    ERR_BASE(24),
    ERR_DISP(26),
    ERR_FILE_EXISTS(28),
    ERR_FILE(30),
    ERR_INFO_KEY(31),
    ERR_INFO_NOKEY(32),
    ERR_INFO_VALUE(33),
    ERR_INFO(34),
    ERR_IO(35),
    ERR_KEYVAL(36),
    ERR_LOCKTYPE(37),
    ERR_NAME(38),
    ERR_NOT_SAME(40),
    ERR_NO_SPACE(41),
    ERR_NO_SUCH_FILE(42),
    ERR_PORT(43),
    ERR_READ_ONLY(45),
    ERR_RMA_SYNC(47),
    ERR_SERVICE(48),
    ERR_SIZE(49),
    ERR_SPAWN(50),
    ERR_UNSUPPORTED_DATAREP(51),
    ERR_UNSUPPORTED_OPERATION(52),
    ERR_WIN(53),
    ERR_RMA_RANGE(68),
    ERR_RMA_ATTACH(69);

    public final int code;

    ErrorClass(int code) {
        this.code = code;
    }

    public MpiError error(String message) {
        return new MpiError(this, message, null);
    }

    public MpiError error(String message, @Nullable Throwable cause) {
        return new MpiError(this, message, cause);
    }
}
