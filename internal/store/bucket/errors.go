package bucket

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ErrConflict means that another write or a deletion of the key came between. It has ended a multipart upload.
var ErrConflict = errors.New("another write of the key came between")

// Error is a server's answer that is no success.
type Error struct {
	Status        int
	Code, Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Code, e.Message) }

// Is tells a missing object from a missing bucket, which must never pass for an empty one.
func (e *Error) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return e.Status == http.StatusNotFound && e.Code != "NoSuchBucket"
	case fs.ErrExist:
		return e.Status == http.StatusPreconditionFailed
	case fs.ErrPermission:
		return e.Status == http.StatusForbidden
	}
	return target == ErrConflict && e.Code == "ConditionalRequestConflict"
}

// Lasting reports whether the settings or the request are at fault, so that asking again will not help.
func (e *Error) Lasting() bool {
	return e.Denied() || slices.Contains([]string{"KeyTooLongError", "EntityTooLarge"}, e.Code)
}

// Denied reports whether the account, the bucket or its key of encryption is at fault, and not one object.
func (e *Error) Denied() bool {
	return slices.Contains([]string{"AccessDenied", "AllAccessDisabled", "InvalidAccessKeyId", "SignatureDoesNotMatch", "NoSuchBucket",
		"InvalidBucketName", "PermanentRedirect", "AuthorizationHeaderMalformed", "NotImplemented",
		"KMS.DisabledException", "KMS.NotFoundException", "KMS.InvalidKeyUsageException", "KMS.KMSInvalidStateException"}, e.Code)
}

func (b *Bucket) explain(err error, key string) error {
	if err == nil {
		return nil
	}
	answer, answered := errors.AsType[smithy.APIError](err)
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if ok && answered {
		message := answer.ErrorMessage()
		if answer.ErrorCode() == "PermanentRedirect" {
			message = "the bucket is in another region; set region or AWS_REGION"
		}
		err = &Error{reply.HTTPStatusCode(), answer.ErrorCode(), message}
	}
	return fmt.Errorf("s3://%s/%s: %w", b.name, key, err)
}
