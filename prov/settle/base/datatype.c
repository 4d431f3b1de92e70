/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/datatype.h"

#include <complex.h>

#include <rdma/fi_atomic.h>

union value {
	int8_t i8;
	int16_t i16;
	int32_t i32;
	int64_t i64;
	uint8_t u8;
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;
	float f;
	double d;
	float complex fc;
};

size_t settle_datatype_size(unsigned int datatype)
{
	static const uint8_t sizes[] = {
		[FI_INT8] = 1,
		[FI_UINT8] = 1,
		[FI_INT16] = 2,
		[FI_UINT16] = 2,
		[FI_INT32] = 4,
		[FI_UINT32] = 4,
		[FI_INT64] = 8,
		[FI_UINT64] = 8,
		[FI_FLOAT] = sizeof(float),
		[FI_DOUBLE] = sizeof(double),
		[FI_FLOAT_COMPLEX] = sizeof(float complex),
		[FI_DOUBLE_COMPLEX] = sizeof(double complex),
		[FI_LONG_DOUBLE] = sizeof(long double),
		[FI_LONG_DOUBLE_COMPLEX] = sizeof(long double complex),
		[FI_INT128] = 16,
		[FI_UINT128] = 16,
	};

	return datatype < settle_count_of(sizes) ? sizes[datatype] : 0;
}

bool settle_datatype_supports(unsigned int datatype, unsigned int op,
			      uint64_t flags)
{
	bool compares = op >= FI_CSWAP && op <= FI_MSWAP;

	/* A stock peer would crash on a type that is wider than a word. */
	if (datatype > FI_FLOAT_COMPLEX ||
	    compares != (flags == FI_COMPARE_ATOMIC))
		return false;
	switch (op) {
	case FI_SUM:
	case FI_PROD:
	case FI_LOR:
	case FI_LAND:
	case FI_LXOR:
	case FI_ATOMIC_WRITE:
	case FI_CSWAP:
	case FI_CSWAP_NE:
		return true;
	case FI_ATOMIC_READ:
		return flags == FI_FETCH_ATOMIC;
	case FI_MIN:
	case FI_MAX:
	case FI_CSWAP_LE:
	case FI_CSWAP_LT:
	case FI_CSWAP_GE:
	case FI_CSWAP_GT:
		return datatype != FI_FLOAT_COMPLEX;
	case FI_BOR:
	case FI_BAND:
	case FI_BXOR:
	case FI_MSWAP:
		return datatype <= FI_UINT64;
	default:
		return false;
	}
}

static uint64_t bits_of(const union value *value, size_t size)
{
	if (size <= 2)
		return size == 1 ? value->u8 : value->u16;
	return size == 4 ? value->u32 : value->u64;
}

static void set_bits(union value *value, size_t size, uint64_t bits)
{
	if (size == 1)
		value->u8 = (uint8_t)bits;
	else if (size == 2)
		value->u16 = (uint16_t)bits;
	else if (size == 4)
		value->u32 = (uint32_t)bits;
	else
		value->u64 = bits;
}

/* Exact for every type, so it serves for comparisons. */
static long double complex widen(unsigned int datatype,
				 const union value *value)
{
	switch (datatype) {
	case FI_INT8:
		return value->i8;
	case FI_INT16:
		return value->i16;
	case FI_INT32:
		return value->i32;
	case FI_INT64:
		return value->i64;
	case FI_FLOAT:
		return value->f;
	case FI_DOUBLE:
		return value->d;
	case FI_FLOAT_COMPLEX:
		return value->fc;
	default:
		return bits_of(value, settle_datatype_size(datatype));
	}
}

static void set_truth(unsigned int datatype, union value *value, bool truth)
{
	memset(value, 0, sizeof(*value));
	if (datatype <= FI_UINT64)
		set_bits(value, settle_datatype_size(datatype), truth);
	else if (datatype == FI_DOUBLE)
		value->d = truth;
	else
		value->f = truth;
}

/* In the type's own precision, or the rounding would differ from rxm's. */
static void add_or_multiply(unsigned int datatype, bool add, union value *a,
			    const union value *b)
{
	size_t size = settle_datatype_size(datatype);

	switch (datatype) {
	case FI_FLOAT:
		a->f = add ? a->f + b->f : a->f * b->f;
		break;
	case FI_DOUBLE:
		a->d = add ? a->d + b->d : a->d * b->d;
		break;
	case FI_FLOAT_COMPLEX:
		a->fc = add ? a->fc + b->fc : a->fc * b->fc;
		break;
	default:
		set_bits(a, size,
			 add ? bits_of(a, size) + bits_of(b, size) :
			       bits_of(a, size) * bits_of(b, size));
	}
}

/* Whether an operation that may store its operand does so. */
static bool stores(unsigned int op, long double complex target,
		   long double complex other)
{
	switch (op) {
	case FI_CSWAP:
		return other == target;
	case FI_CSWAP_NE:
		return other != target;
	case FI_CSWAP_LE:
		return creall(other) <= creall(target);
	case FI_CSWAP_GE:
		return creall(other) >= creall(target);
	case FI_MIN:
	case FI_CSWAP_LT:
		return creall(other) < creall(target);
	case FI_MAX:
	case FI_CSWAP_GT:
		return creall(other) > creall(target);
	default:
		return op == FI_ATOMIC_WRITE;
	}
}

static uint64_t combine_bits(unsigned int op, uint64_t a, uint64_t b,
			     uint64_t mask)
{
	if (op == FI_MSWAP)
		return (b & mask) | (a & ~mask);
	if (op == FI_BXOR)
		return a ^ b;
	return op == FI_BOR ? a | b : a & b;
}

static bool combine_truths(unsigned int op, bool a, bool b)
{
	if (op == FI_LXOR)
		return a != b;
	return op == FI_LOR ? a || b : a && b;
}

/* False if the target stays as it is. */
static bool compute(unsigned int datatype, unsigned int op, union value *value,
		    const union value *operand, const union value *compare)
{
	size_t size = settle_datatype_size(datatype);

	switch (op) {
	case FI_SUM:
	case FI_PROD:
		add_or_multiply(datatype, op == FI_SUM, value, operand);
		return true;
	case FI_LOR:
	case FI_LAND:
	case FI_LXOR:
		set_truth(datatype, value,
			  combine_truths(op, widen(datatype, value) != 0,
					 widen(datatype, operand) != 0));
		return true;
	case FI_BOR:
	case FI_BAND:
	case FI_BXOR:
	case FI_MSWAP:
		set_bits(value, size,
			 combine_bits(op, bits_of(value, size),
				      bits_of(operand, size),
				      bits_of(compare, size)));
		return true;
	default:
		if (!stores(op, widen(datatype, value),
			    widen(datatype,
				  op >= FI_CSWAP ? compare : operand)))
			return false;
		*value = *operand;
		return true;
	}
}

static bool is_aligned(const void *target, size_t size)
{
	return !((uintptr_t)target & (size - 1));
}

static void load(const void *target, size_t size, union value *value)
{
	if (!is_aligned(target, size))
		memcpy(value, target, size);
	else if (size == 1)
		value->u8 = atomic_load((const _Atomic uint8_t *)target);
	else if (size == 2)
		value->u16 = atomic_load((const _Atomic uint16_t *)target);
	else if (size == 4)
		value->u32 = atomic_load((const _Atomic uint32_t *)target);
	else
		value->u64 = atomic_load((const _Atomic uint64_t *)target);
}

/*
 * The target's own threads may be updating it too. On failure, reloads `old`.
 */
static bool swap(void *target, size_t size, union value *old,
		 const union value *value)
{
	if (!is_aligned(target, size)) {
		memcpy(target, value, size);
		return true;
	}
	if (size == 1)
		return atomic_compare_exchange_strong((_Atomic uint8_t *)target,
						      &old->u8, value->u8);
	if (size == 2)
		return atomic_compare_exchange_strong(
			(_Atomic uint16_t *)target, &old->u16, value->u16);
	if (size == 4)
		return atomic_compare_exchange_strong(
			(_Atomic uint32_t *)target, &old->u32, value->u32);
	return atomic_compare_exchange_strong((_Atomic uint64_t *)target,
					      &old->u64, value->u64);
}

void settle_datatype_apply(unsigned int datatype, unsigned int op, void *target,
			   const void *operand, const void *compare,
			   void *result)
{
	union value old = { .u64 = 0 }, with = old, against = old, value;
	size_t size = settle_datatype_size(datatype);

	if (operand)
		memcpy(&with, operand, size);
	if (compare)
		memcpy(&against, compare, size);
	load(target, size, &old);
	do {
		value = old;
	} while (compute(datatype, op, &value, &with, &against) &&
		 !swap(target, size, &old, &value));
	if (result)
		memcpy(result, &old, size);
}
