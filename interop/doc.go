// Package interop checks driftaudit against software that others wrote: moto,
// the AWS CLI and cfn-lint. It holds only tests, which make interop runs.
package interop
